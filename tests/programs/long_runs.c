/* Jobs that are long or wide. usage: long_runs PATTERN N [FLAW] */
#include <assert.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int rank, size, n;
static bool is_flawed;

/* Ranks 0 and 1 trade messages in every way that has no choice, and all join collectives. */
static void pass_time(void) {
    for (int i = 0; i < n; i++) {
        int got = -1, peer = 1 - rank;
        MPI_Request requests[2];
        if (rank < 2) {
            MPI_Irecv(&got, 1, MPI_INT, peer, i % 2 ? MPI_ANY_TAG : 10 + i % 5, WORLD, &requests[0]);
            MPI_Isend(&i, 1, MPI_INT, peer, 10 + i % 5, WORLD, &requests[1]);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
            assert(got == i);
            MPI_Sendrecv_replace(&got, 1, MPI_INT, peer, 20, peer, 20, WORLD, MPI_STATUS_IGNORE);
        }
        if (i % 4 == 0)
            MPI_Barrier(WORLD);
    }
}

static void sends_crossed_midway(void) {
    int got;
    pass_time();
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, WORLD); /* crossed */
    MPI_Recv(&got, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    pass_time();
}

/* The message that the wildcard leaves is taken by name, and is long over when the execution ends. */
static void races_midway(void) {
    int first = 0, second;
    pass_time();
    if (rank == 0) {
        MPI_Recv(&first, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(&second, 1, MPI_INT, 3 - first, 0, WORLD, MPI_STATUS_IGNORE);
    } else {
        if (rank == 2) /* so that its message comes only after the choice */
            MPI_Recv(&second, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Send(&rank, 1, MPI_INT, 2, 1, WORLD);
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    }
    pass_time();
    assert(rank != 0 || !is_flawed || first == 1);
}

static void probes(void) {
    for (int i = 0; i < n; i++) {
        int got;
        MPI_Status status;
        if (rank == 1) {
            MPI_Send(&i, 1, MPI_INT, 0, i % 3, WORLD);
            continue;
        }
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        MPI_Recv(&got, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, WORLD, MPI_STATUS_IGNORE);
        assert(got == i);
    }
}

static void ring(void) {
    int got;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &got, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD,
                 MPI_STATUS_IGNORE);
    assert((got + 1) % size == rank);
}

/* The flaw is a receive of one cell of a column that is still pending. Another column is complete by then. */
static void columns(void) {
    int *matrix = calloc(4 * (size_t)n, sizeof *matrix);
    MPI_Request *requests = malloc((size_t)n * sizeof *requests);
    MPI_Datatype column;
    MPI_Type_vector(4, 1, n, MPI_INT, &column);
    MPI_Type_commit(&column);
    for (int i = 0; i < n; i++) {
        if (rank == 0)
            MPI_Irecv(&matrix[i], 1, column, 1, 0, WORLD, &requests[i]); /* column */
        else
            MPI_Isend(&matrix[i], 1, column, 0, 0, WORLD, &requests[i]);
    }
    MPI_Wait(&requests[n - 2], MPI_STATUS_IGNORE);
    if (rank == 0)
        MPI_Recv(&matrix[3 * n - 2 + is_flawed], 1, MPI_INT, 1, 1, WORLD, MPI_STATUS_IGNORE); /* cell */
    else
        MPI_Send(&rank, 1, MPI_INT, 0, 1, WORLD);
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&column);
    free(requests);
    free(matrix);
}

static void accumulates(void) {
    static const int one = 1;
    int *cell;
    MPI_Win window;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, WORLD, &cell, &window);
    *cell = 0;
    MPI_Win_fence(0, window);
    for (int i = 0; i < n; i++)
        MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window); /* adds */
    if (is_flawed && rank == 1)
        MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, window); /* puts */
    MPI_Win_fence(0, window);
    assert(rank != 0 || *cell == n * size);
    MPI_Win_free(&window);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } patterns[] = {{"pass_time", pass_time},
                    {"sends_crossed_midway", sends_crossed_midway},
                    {"races_midway", races_midway},
                    {"probes", probes},
                    {"ring", ring},
                    {"columns", columns},
                    {"accumulates", accumulates}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    n = atoi(argv[2]);
    is_flawed = argc > 3;
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (strcmp(argv[1], patterns[i].name) == 0)
            patterns[i].run();
    MPI_Finalize();
    return 0;
}
