/* Races on the bytes of a file, and on its size. */
#ifndef MV_CONTENT_RACES_H
#define MV_CONTENT_RACES_H

#include "checker/files/places.h"
#include "host/layer/layer.h"
#include "io/runs.h"

void mv_content_races_begin(void);
/* For a use of bytes. */
void mv_use_contents(const mv_file_place *place, const mv_file_use *use);
/* The same for a read or a write of these bytes, in place of the use's own. */
void mv_use_runs(const mv_file_place *place, const mv_file_use *use, const mv_runs *runs);

#endif
