/* A token goes once round all ranks. The time that it takes is the platform's latency, hop by hop. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, size, hops = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    double start = MPI_Wtime();
    if (rank == 0) {
        int first = 1;
        MPI_Sendrecv(&first, 1, MPI_INT, next, 0, &hops, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("%d hops in %.1f microseconds\n", hops, 1e6 * (MPI_Wtime() - start));
    } else {
        MPI_Recv(&hops, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        hops++;
        MPI_Send(&hops, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
