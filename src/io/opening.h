/* Opening, closing and deleting files. Arguments have been checked, and results are error codes. */
#ifndef MV_IO_OPENING_H
#define MV_IO_OPENING_H

#include "io/file.h"

/* NULL, with the error in `call`, if it fails; it does so for all members. The file has no handle yet. */
mv_file *mv_file_open(mv_call *call, mv_comm *parent, const char *name, int amode);
/* Takes the handle away, even if it fails. */
int mv_file_close(mv_call *call, mv_file *file);
int mv_file_sync(mv_call *call, mv_file *file);
int mv_file_delete(mv_call *call, const char *name);

#endif
