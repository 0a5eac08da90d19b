/* Seeded random messages and computations, which overlap in time and compete for links and cores. Each rank prints
 * when its part of each round ends.
 * usage: traffic SEED */
#include "tests/seeded.h"

#include <mpi.h>
#include <mpiverse.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 6, MESSAGES = 40, LARGEST_POWER = 21 };

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    uint64_t seed = strtoull(argv[1], NULL, 10);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[2 * MESSAGES];
        void *buffers[2 * MESSAGES];
        int count = 0;
        for (int tag = 0; tag < MESSAGES; tag++) {
            int source = mv_draw(&seed, 0, size - 1), destination = mv_draw(&seed, 0, size - 1);
            int bytes = mv_draw(&seed, 0, 1 << mv_draw(&seed, 0, LARGEST_POWER));
            int flops = mv_draw(&seed, -200000, 100000);
            if (rank == destination) {
                buffers[count] = malloc((size_t)bytes + 1);
                MPI_Irecv(buffers[count], bytes, MPI_BYTE, source, tag, MPI_COMM_WORLD, &requests[count]);
                count++;
            }
            if (rank == source && flops > 0)
                mpiverse_compute(flops);
            if (rank == source) {
                buffers[count] = calloc((size_t)bytes + 1, 1);
                MPI_Isend(buffers[count], bytes, MPI_BYTE, destination, tag, MPI_COMM_WORLD, &requests[count]);
                count++;
            }
        }
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
        printf("%d: %.17g\n", rank, MPI_Wtime());
        while (count > 0)
            free(buffers[--count]);
    }
    MPI_Finalize();
    return 0;
}
