/* Ways for a run to go wrong, on two ranks. Tests find the lines by their comments. */
#include "tests/programs/scenario.h"

static int value;

static void both_receive(void) {
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 7, WORLD, MPI_STATUS_IGNORE); /* both_receive */
}

static void both_send_much(void) {
    static int data[1 << 16];
    MPI_Send(data, 1 << 16, MPI_INT, 1 - rank, 0, WORLD); /* both_send_much */
}

static void spin(void) {
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* spin */
}

static void lone_barrier(void) {
    if (rank == 1)
        MPI_Barrier(WORLD); /* lone_barrier */
}

static void null_pointer(void) {
    int *nowhere = (int *)arguments[0];
    if (rank == 1)
        *nowhere = 1; /* null_pointer */
    MPI_Barrier(WORLD);
}

static void overflow(void) {
    volatile char frame[(size_t)size << 24]; /* overflow */
    frame[0] = 1;                            /* overflow */
    value += frame[0];
}

static void assertion(void) {
    assert(rank == 0); /* assertion */
}

static void bad_rank(void) {
    MPI_Send(&value, 1, MPI_INT, 5, 0, WORLD); /* bad_rank */
}

static void truncation(void) {
    if (rank == 0)
        MPI_Send((int[]){1, 2}, 2, MPI_INT, 1, 0, WORLD);
    else
        MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* truncation */
}

static void aborts(void) {
    if (rank == 1)
        MPI_Abort(WORLD, 42); /* aborts */
    MPI_Barrier(WORLD);
}

static void exits(void) {
    if (rank == 1)
        exit(7); /* exits */
    MPI_Barrier(WORLD);
}

static void after_finalize(void) {
    MPI_Finalize();
    MPI_Barrier(WORLD); /* after_finalize */
}

static void joins(void) {
    MPI_Comm both;
    MPI_Comm_join(0, &both); /* joins */
}

static void leaks(void) {
    MPI_Request request;
    MPI_Isend(&value, 1, MPI_INT, 1 - rank, 0, WORLD, &request); /* leaks */
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(both_receive),
                                     SCENARIO(both_send_much),
                                     SCENARIO(spin),
                                     SCENARIO(lone_barrier),
                                     SCENARIO(null_pointer),
                                     SCENARIO(overflow),
                                     SCENARIO(assertion),
                                     SCENARIO(bad_rank),
                                     SCENARIO(truncation),
                                     SCENARIO(aborts),
                                     SCENARIO(exits),
                                     SCENARIO(after_finalize),
                                     SCENARIO(joins),
                                     SCENARIO(leaks),
                                     {0}});
}
