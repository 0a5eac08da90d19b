/* The size of a file. */
#ifndef MV_IO_SIZES_H
#define MV_IO_SIZES_H

#include "io/file.h"

/* That counts as reading the file. */
MPI_Offset mv_file_size(mv_file *file);
/* Collective; returns an error code. The kind is MV_SETS_SIZE or MV_RAISES_SIZE. */
int mv_file_resize(mv_call *call, mv_file *file, mv_file_deed_kind kind, MPI_Offset size);

#endif
