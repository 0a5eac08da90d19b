/* Globals so large that a switch moves their pages, under a window, so that most of the time goes into switches.
 * `stdout` and `stderr` are among them, since the program names them. */
#include "tests/programs/scenario.h"

static int cells[5 << 20];

static void accumulates(void) {
    enum { ROUNDS = 6000 };
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Accumulate(&size, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, MPI_SUM, window);
        MPI_Win_fence(0, window);
    }
    MPI_Win_free(&window);
    fprintf(rank ? stderr : stdout, "sum %d\n", cells[0]);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv, (scenario[]){SCENARIO(accumulates), {0}});
}
