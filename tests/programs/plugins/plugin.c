/* A plug-in with small and large globals, thread-local storage, and MPI calls. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef FIRST
#define FIRST 100
#endif

extern int base_value;
int counter;
static int large[1 << 18] = {7};
static _Thread_local int local = 1000;

static void say_goodbye(void) {
    printf("handler sees %d\n", counter);
}

__attribute__((constructor)) static void start(void) {
    counter += FIRST + base_value;
    atexit(say_goodbye);
}

int plugin_add(int step) {
    counter += step;
    large[0] += step;
    large[sizeof large / sizeof *large - 1] += step;
    local += step;
    return counter + large[0] + large[sizeof large / sizeof *large - 1] + local;
}

int plugin_race(int peer) {
    MPI_Request request;
    int got = 0;
    MPI_Isend(&counter, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request); /* sends */
    counter++;
    MPI_Recv(&got, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}
