/* The entries of a folder, with the layer's merged in. */
#ifndef MV_LISTING_H
#define MV_LISTING_H

#include "host/layer/lookup.h"

/* As getdents64. The order is that of the names' hashes, so it is the same on every machine, and a position stays
 * valid while entries come and go. */
long mv_list_folder(int descriptor, char *buffer, size_t room);
bool mv_is_empty_folder(const mv_found *folder);

#endif
