/* Opening files through the layer, and cutting them to a length. */
#ifndef MV_OPENING_H
#define MV_OPENING_H

#include "host/layer/names.h"

typedef struct mv_opened {
    mv_found found;
    bool is_lower;   /* the descriptor is for the user's own file, and only for reading */
    bool is_pending; /* although the program may write to it; it needs a copy by then */
} mv_opened;

/* Fortran opens its input for writing too. With `may_put_off`, such a file is not copied yet. */
long mv_open(mv_path path, int flags, mode_t mode, bool may_put_off, mv_opened *opened);
/* Whether opening with these flags leaves all files as they are. */
bool mv_only_reads(int flags);
/* The descriptor that a path such as /dev/stdout stands for; or -1. Under mpiexec that is a pipe, so to open it anew
 * must not truncate a file that it has been led to. */
int mv_stream_named(const char *path);
long mv_truncate(mv_path path, off_t length);
/* An open file of the layer is about to be changed other than at its end. */
void mv_prepare_overwriting(int descriptor);

#endif
