/* Messages of a window that only take time, and that no rank has to receive. */
#ifndef MV_FLIGHTS_H
#define MV_FLIGHTS_H

#include "rma/window.h"

typedef struct mv_flight {
    mv_context *context;
    int from, to, tag;
    MPI_Count bytes, bytes_back;
    void (*landed)(struct mv_flight *flight); /* it may send the flight back */
    void *cargo;
} mv_flight;

/* From the running rank, as part of its call. */
void mv_fly(const mv_window *window, int to, MPI_Count bytes, MPI_Count bytes_back, void (*landed)(mv_flight *),
            void *cargo);
/* For a flight that has landed: answers it, and lifts a hold of the operation when the answer has landed. */
void mv_fly_back(mv_flight *flight, mv_operation *answered);
/* For one that needs no answer. */
void mv_flight_end(mv_flight *flight);

#endif
