/* Races between listing a folder and changing its entries. */
#ifndef MV_LISTING_RACES_H
#define MV_LISTING_RACES_H

#include "checker/files/places.h"

void mv_listing_races_begin(void);
/* `pattern` is for fnmatch, or NULL for all entries. */
void mv_list_entries(const mv_file_place *place, const char *folder, const char *pattern);
/* The entry is the first `length` bytes of the path. Changes do not race with each other here. */
void mv_change_entry(const mv_file_place *place, const char *path, size_t length);

#endif
