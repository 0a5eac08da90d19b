/* Two ranks that store to the same bytes of a file's shared mapping, with nothing to order them, may lose an update.
 *
 * The stepper sees the stores, in the first execution and in replays. Ranks may also order themselves through the
 * mapping, so nothing is reported once one has polled there, or has used an atomic instruction. */
#ifndef MV_FILES_MAPPED_STORES_H
#define MV_FILES_MAPPED_STORES_H

#include "host/layer/layer.h"

/* At the start of an execution. */
void mv_mapped_stores_begin(void);
/* The running rank has made the mapping. */
void mv_watch_mapping(const mv_file_use *use);

#endif
