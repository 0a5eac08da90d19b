/* Each rank fills its window after creating it, while rank 0 gets a cell. With an argument, that prints the result. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static int cell, found;
    int rank;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    cell = 1; /* races */
    MPI_Win_lock_all(0, window);
    if (rank == 0)
        MPI_Get(&found, 1, MPI_INT, 1, 0, 1, MPI_INT, window); /* races */
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    if (argc > 1)
        printf("%d\n", found);
    return MPI_Finalize();
}
