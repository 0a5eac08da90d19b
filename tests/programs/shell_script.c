/* Rank 0 has a shell run the argument. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int status = rank == 0 ? system(argv[1]) : 0;
    MPI_Finalize();
    return status != 0;
}
