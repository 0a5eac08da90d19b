/* Calls that a fault ends, and calls that it has nothing to do with. */
#include "tests/programs/scenario.h"

/* After a revocation, rank 0 waits for a message while rank 1 waits in the call that the scenario names. */
static void revoke_and_strand(void (*wait)(MPI_Win window)) {
    int value = 0;
    MPI_Comm other;
    MPI_Win window;
    MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Comm_dup(WORLD, &other);
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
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

static void lock(MPI_Win window) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
}

static void bridge(MPI_Win window) {
    MPI_Comm created;
    (void)window;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 0, 0, &created);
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

static void in_a_lock(void) {
    revoke_and_strand(lock);
}

static void in_a_bridge(void) {
    revoke_and_strand(bridge);
}

static void tell(int code) {
    if (rank == 0)
        SAY("%s", code == MPI_SUCCESS ? "made" : class_of(code) == MPIX_ERR_REVOKED ? "revoked" : "dead");
}

static void make_group(void) {
    MPI_Group group;
    MPI_Comm created;
    MPI_Comm_group(WORLD, &group);
    tell(MPI_Comm_create_group(WORLD, group, 0, &created));
}

static MPI_Comm tolerant_part(int color) {
    MPI_Comm part;
    MPI_Comm_split(WORLD, color, 0, &part);
    MPI_Comm_set_errhandler(part, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPIX_Comm_agree(WORLD, &color); /* no fault reaches back past this */
    return part;
}

static void revoked_group(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 1)
        MPIX_Comm_revoke(WORLD);
    make_group();
}

static void revoked_after_group(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    make_group();
    if (rank == 1)
        MPIX_Comm_revoke(WORLD);
}

static void revoked_window(void) {
    MPI_Win window;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 1)
        MPIX_Comm_revoke(WORLD);
    tell(MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window));
}

/* A window that has not come about leaves its memory alone. */
static void revoked_after_window(void) {
    MPI_Win window;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    static int *memory;
    memory = calloc(1, sizeof *memory);
    int code = MPI_Win_create(memory, sizeof *memory, 1, MPI_INFO_NULL, WORLD, &window);
    tell(code);
    if (code != MPI_SUCCESS)
        free(memory);
    if (rank == 1)
        MPIX_Comm_revoke(WORLD);
}

static void revoked_bridge(void) {
    MPI_Comm own = tolerant_part(rank), created;
    if (rank == 1)
        MPIX_Comm_revoke(WORLD);
    else
        tell(MPI_Intercomm_create(own, 0, WORLD, 1, 0, &created));
    assert(MPI_Barrier(own) == MPI_SUCCESS);
}

static void revoked_far_group(void) {
    MPI_Comm own = tolerant_part(rank), created;
    if (rank == 1)
        MPIX_Comm_revoke(own);
    tell(MPI_Intercomm_create(own, 0, WORLD, 1 - rank, 0, &created));
}

/* Rank 0 is a group by itself. */
static void bridge_to_the_dead(void) {
    MPI_Comm own = tolerant_part(rank > 0), created;
    tell(MPI_Intercomm_create(own, 0, WORLD, rank == 0, 0, &created));
    assert(rank > 0 || MPI_Barrier(own) == MPI_SUCCESS);
}

/* The put has always taken effect by the time that rank 1 dies. */
static void dies_under_a_lock(void) {
    static int value;
    MPI_Win window;
    MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, WORLD, &window);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, MPI_MODE_NOCHECK, window);
        MPI_Put(&rank, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_unlock(1, window);
    }
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Win_free(&window);
}

/* Rank 0 finds out at the end, on another communicator, whether both are dead. */
static void two_deaths(void) {
    MPI_Comm other;
    MPI_Group acknowledged, all;
    MPI_Request request;
    int count, first = 0, told, both = 1;
    MPI_Comm_dup(WORLD, &other);
    MPI_Comm_set_errhandler(other, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank > 0) {
        MPI_Send(NULL, 0, MPI_INT, 0, 0, other);
        return;
    }
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    int code = MPI_Test(&request, &count, MPI_STATUS_IGNORE);
    MPIX_Comm_failure_ack(WORLD);
    MPIX_Comm_failure_get_acked(WORLD, &acknowledged);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int source = 1; source <= 2; source++)
        both &= MPI_Recv(NULL, 0, MPI_INT, source, 0, other, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    MPI_Group_size(acknowledged, &count);
    MPI_Comm_group(WORLD, &all);
    if (code == MPI_SUCCESS || !both || count != 1)
        return;
    MPI_Group_translate_ranks(acknowledged, 1, &first, all, &told);
    SAY("told of %d alone", told);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(in_a_fence),
                                     SCENARIO(in_a_lock),
                                     SCENARIO(in_a_constructor),
                                     SCENARIO(in_a_bridge),
                                     SCENARIO(in_a_barrier),
                                     SCENARIO(revoked_group),
                                     SCENARIO(revoked_after_group),
                                     SCENARIO(revoked_window),
                                     SCENARIO(revoked_after_window),
                                     SCENARIO(revoked_bridge),
                                     SCENARIO(revoked_far_group),
                                     SCENARIO(bridge_to_the_dead),
                                     SCENARIO(dies_under_a_lock),
                                     SCENARIO(two_deaths),
                                     {0}});
}
