#include <mpi.h>
#include <stdio.h>

int MPI_Finalize(void) {
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("%d: profiled\n", rank);
    return PMPI_Finalize();
}
