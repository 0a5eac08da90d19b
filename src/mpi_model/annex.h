/* What a rank has attached to a communicator, a datatype or a window. It is filed under the handle and not kept in the
 * object, since few objects have any, and all ranks share the predefined datatypes. */
#ifndef MV_ANNEX_H
#define MV_ANNEX_H

#include "mpi_model/info.h"
#include "mpi_model/world.h"

enum { MV_MOST_PREDEFINED_KEYS = 7 };

typedef struct mv_annex {
    mv_list attributes;                          /* oldest first; see attributes.h */
    char *name;                                  /* NULL until it is set */
    mv_info *hints;                              /* under MPI_INFO_ENV, that object's contents */
    int64_t predefined[MV_MOST_PREDEFINED_KEYS]; /* the program gets the addresses of these attributes */
} mv_annex;

/* NULL if nothing has been attached. */
mv_annex *mv_annex_find(const mv_rank *rank, int handle);
mv_annex *mv_annex_of(mv_rank *rank, int handle);
/* Its attributes have been deleted. */
void mv_annex_drop(mv_rank *rank, int handle);

#endif
