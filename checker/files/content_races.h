/* Races on the bytes of a file, on its size, and on the list of a folder's entries. */
#ifndef MV_CONTENT_RACES_H
#define MV_CONTENT_RACES_H

#include "checker/files/places.h"
#include "host/layer/layer.h"

void mv_content_races_begin(void);
/* For a use of bytes. */
void mv_use_contents(const mv_file_place *place, const mv_file_use *use);
/* The folder is the first `length` bytes of the path. Changes of its entries do not race with each other. */
void mv_use_entries(const mv_file_place *place, const char *path, size_t length, bool changes);

#endif
