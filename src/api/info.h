/* Info objects as arguments and results of other calls, and the hints that communicators and windows take from them. */
#ifndef MV_API_INFO_H
#define MV_API_INFO_H

#include "api/api.h"
#include "mpi_model/info.h"

/* Of a handle that has passed mv_check_info. NULL for MPI_INFO_NULL. */
mv_info *mv_info_of(mv_call *call, MPI_Info info);
MPI_Info mv_publish_info(mv_call *call, mv_info *info);
/* Gives a string in the manner of MPI_Info_get_string: *room is the buffer's size, and becomes the size that it needs.
 */
void mv_give_string(const char *text, int *room, char *target);

/* The window with that handle keeps those hints that the standard defines. */
void mv_hints_take(mv_call *call, int handle, MPI_Info info);
/* As mv_publish_comm, for a constructor that takes hints. */
int mv_publish_hinted_comm(mv_call *call, mv_comm *created, MPI_Info info, MPI_Comm *newcomm);

#endif
