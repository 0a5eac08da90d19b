/* Races on whether a name exists.
 *
 * A name's history is a series of spans in which it is there, or is not. Each change must follow all uses of the span
 * before, and a use must follow one of the calls that would have begun its span by themselves. So ranks may all create
 * one folder, or all remove one file. A rank that asks whether a folder is there is taken to create it if it is not. */
#ifndef MV_NAME_RACES_H
#define MV_NAME_RACES_H

#include "checker/files/places.h"
#include "host/layer/layer.h"

void mv_name_races_begin(void);
/* For a use of a name, which is also one of the folders above it. */
void mv_use_name(const mv_file_place *place, const mv_file_use *use);
/* True, once for each folder, if it is there although the rank could have looked before another has created it. */
bool mv_doubt_folder(const mv_file_place *place, const char *path);

#endif
