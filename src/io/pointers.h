/* The individual and the shared file pointers, and the views that they count in. An int is an error code. */
#ifndef MV_IO_POINTERS_H
#define MV_IO_POINTERS_H

#include "io/file.h"

/* That of the member's current view. */
mv_shared_pointer *mv_shared_pointer_of(const mv_file *file);
/* These say where it is, and the second then moves it on by so many etypes. */
MPI_Offset mv_shared_pointer_ask(mv_file *file);
MPI_Offset mv_shared_pointer_take(mv_file *file, MPI_Offset amount);
/* Collective: the members take their amounts in the order of their ranks. */
int mv_shared_pointer_take_in_order(mv_call *call, mv_file *file, mv_function family, MPI_Offset amount,
                                    MPI_Offset *offset);

int mv_file_seek(mv_call *call, mv_file *file, MPI_Offset offset, int whence);
/* These two are collective. The second takes the view over, whose displacement may be MPI_DISPLACEMENT_CURRENT. */
int mv_file_seek_shared(mv_call *call, mv_file *file, MPI_Offset offset, int whence);
int mv_file_set_view(mv_call *call, mv_file *file, mv_view view);

#endif
