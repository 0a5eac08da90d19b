/* The variables that a real mpiexec sets for each rank, such as PMI_RANK. An environment for each rank would cost every
 * program, so getenv sets one when it is asked for it. */
#ifndef MV_RANK_VARIABLES_H
#define MV_RANK_VARIABLES_H

#include "wire/interfaces.h"

/* Whose launcher they are of. A program that has started without MPI gets those of all. */
void mv_rank_variables_prepare(mv_interface interface);
/* The running copy is about to start. Python reads its whole environment then. */
void mv_set_rank_variables_for_script(void);

#endif
