#ifndef MV_RACE_H
#define MV_RACE_H

#include "tests/programs/scenario.h"

/* Gives `check` two executions on three ranks, so that the second finds what the first has left. */
static inline void race(void) {
    for (int i = 1; i < size && rank == 0; i++)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 9, WORLD, MPI_STATUS_IGNORE);
    if (rank > 0)
        MPI_Send(NULL, 0, MPI_INT, 0, 9, WORLD);
}

#endif
