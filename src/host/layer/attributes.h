/* What the layer shows and changes of a file besides its name and its contents. A path with no text, or with an empty
 * one under AT_EMPTY_PATH, stands for the open file itself. */
#ifndef MV_LAYER_ATTRIBUTES_H
#define MV_LAYER_ATTRIBUTES_H

#include "host/layer/names.h"

long mv_status(mv_path path, int flags, struct stat *status);
long mv_extended_status(mv_path path, int flags, struct statx *status);
long mv_access(mv_path path, int mode, int flags);
long mv_set_mode(mv_path path, int flags, mode_t mode);
long mv_set_owner(mv_path path, int flags, uid_t user, gid_t group);
long mv_set_times(mv_path path, int flags, const struct timespec *times);

#endif
