/* After a revocation, rank 0 waits for a message while rank 1 waits in the call that the scenario names. */
#include "tests/programs/scenario.h"

static void revoke_and_strand(void (*wait)(MPI_Win window)) {
    int value = 0;
    MPI_Comm other;
    MPI_Win window;
    MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Comm_dup(WORLD, &other);
    MPI_Barrier(WORLD);
    MPIX_Comm_revoke(other);
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    else
        wait(window);
}

static void fence(MPI_Win window) {
    MPI_Win_fence(0, window);
}

static void create_group(MPI_Win window) {
    MPI_Group group;
    MPI_Comm created;
    MPI_Win_get_group(window, &group);
    MPI_Comm_create_group(WORLD, group, 0, &created);
}

static void barrier(MPI_Win window) {
    (void)window;
    MPI_Barrier(WORLD);
}

static void in_a_fence(void) {
    revoke_and_strand(fence);
}

static void in_a_constructor(void) {
    revoke_and_strand(create_group);
}

static void in_a_barrier(void) {
    revoke_and_strand(barrier);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(in_a_fence), SCENARIO(in_a_constructor), SCENARIO(in_a_barrier), {0}});
}
