/* How much of a halo exchange can hide behind computation? The same steps run twice: exchanging and then computing,
 * and computing while the halos travel. mpiverse_compute declares the work, so nothing has to be computed. */
#include <mpi.h>
#include <mpiverse.h>
#include <stdio.h>

enum { STEPS = 10, HALO = 1 << 17 };
static const double FLOPS_A_STEP = 2e7;

static double edges[2][HALO], halos[2][HALO];

static double run(int rank, int size, int overlapped) {
    int neighbours[2] = {(rank + size - 1) % size, (rank + 1) % size};
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int step = 0; step < STEPS; step++) {
        MPI_Request requests[4];
        MPI_Status statuses[4];
        for (int side = 0; side < 2; side++) {
            MPI_Irecv(halos[side], HALO, MPI_DOUBLE, neighbours[side], side, MPI_COMM_WORLD, &requests[side]);
            MPI_Isend(edges[side], HALO, MPI_DOUBLE, neighbours[side], 1 - side, MPI_COMM_WORLD, &requests[2 + side]);
        }
        if (overlapped)
            mpiverse_compute(FLOPS_A_STEP);
        MPI_Waitall(4, requests, statuses);
        if (!overlapped)
            mpiverse_compute(FLOPS_A_STEP);
    }
    return MPI_Wtime() - start;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double in_turn = run(rank, size, 0), overlapped = run(rank, size, 1);
    if (rank == 0)
        printf("in turn: %.2f ms; overlapped: %.2f ms\n", 1e3 * in_turn, 1e3 * overlapped);
    MPI_Finalize();
    return 0;
}
