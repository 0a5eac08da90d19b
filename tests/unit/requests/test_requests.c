/* Sends, receives and their completion. */
#include "requests/completion.h"
#include "tests/unit/small_driver.h"
#include "tests/unit/unit.h"

static void send_int(mv_comm *world, int value, int peer, mv_send_mode mode) {
    mv_test_send(world, mv_test_ints(&value, 1), peer, mode, NULL);
}

static int receive_int(mv_comm *world, int peer) {
    int value = -1;
    mv_test_receive(world, mv_test_ints(&value, 1), peer, NULL);
    return value;
}

static int wait_for_all(MPI_Request *handles, int count, MPI_Status *statuses) {
    return mv_complete(mv_test_call(MV_FN_WAITALL),
                       &(mv_completion){MV_ALL, .count = count, .handles = handles, .statuses = statuses});
}

static void gather_from_any(mv_comm *world) {
    if (world->rank > 0)
        send_int(world, world->rank, 0, MV_STANDARD);
    for (int i = 1; world->rank == 0 && i < mv_world.setup.size; i++)
        receive_int(world, MPI_ANY_SOURCE);
}

/* Each of two senders sends 0 and then 1. */
static void gather_pairs(mv_comm *world) {
    int next[3] = {0};
    for (int i = 0; world->rank > 0 && i < 2; i++)
        send_int(world, 2 * world->rank + i, 0, MV_STANDARD);
    for (int i = 0; world->rank == 0 && i < 4; i++) {
        int value = receive_int(world, MPI_ANY_SOURCE);
        CU_ASSERT_EQUAL(value % 2, next[value / 2]++);
    }
}

static void any_then_named(mv_comm *world) {
    if (world->rank > 0) {
        send_int(world, 0, 0, MV_STANDARD);
        return;
    }
    receive_int(world, MPI_ANY_SOURCE);
    receive_int(world, 2);
}

static void send_first(mv_comm *world) {
    send_int(world, 0, 1 - world->rank, MV_STANDARD);
    receive_int(world, 1 - world->rank);
}

static void send_first_synchronously(mv_comm *world) {
    send_int(world, 0, 1 - world->rank, MV_SYNCHRONOUS);
    receive_int(world, 1 - world->rank);
}

static void wait_for_each(mv_comm *world) {
    if (world->rank > 0) {
        send_int(world, world->rank, 0, MV_STANDARD);
        return;
    }
    int values[3] = {0}, index;
    MPI_Request handles[3];
    for (int i = 0; i < 3; i++)
        mv_test_receive(world, mv_test_ints(&values[i], 1), i + 1, &handles[i]);
    mv_completion any = {MV_ONE, .count = 3, .handles = handles, .indices = &index, .statuses = MPI_STATUS_IGNORE};
    for (int i = 0; i < 3; i++) {
        mv_complete(mv_test_call(MV_FN_WAITANY), &any);
        CU_ASSERT(values[index] == index + 1 && handles[index] == MPI_REQUEST_NULL);
    }
    mv_complete(mv_test_call(MV_FN_WAITANY), &any);
    CU_ASSERT_EQUAL(index, MPI_UNDEFINED);
}

static void programs_have_the_executions_that_mpi_allows(void) {
    static const struct {
        const char *name;
        mv_test_job job;
        int executions, deadlocks;
    } cases[] = {
        {"three senders race in 3! orders", {gather_from_any, .ranks = 4}, 6, 0},
        {"buffering adds no order", {gather_from_any, 4, .unbuffered = true}, 6, 0},
        {"two pairs interleave in 4! / (2! 2!) ways", {gather_pairs, .ranks = 3}, 6, 0},
        {"a wildcard starves a named source", {any_then_named, .ranks = 3}, 2, 1},
        {"buffered sends cross", {send_first, .ranks = 2}, 1, 0},
        {"unbuffered sends wait for each other", {send_first, 2, .unbuffered = true}, 1, 1},
        {"synchronous sends do so despite buffers", {send_first_synchronously, .ranks = 2}, 1, 1},
        {"three requests complete in 3! orders", {wait_for_each, .ranks = 4}, 6, 0},
    };
    for (size_t i = 0; i < MV_COUNT_OF(cases); i++) {
        mv_tally got = mv_test_explore(cases[i].job);
        mv_expect_eq(cases[i].name, "executions", got.executions, cases[i].executions);
        mv_expect_eq(cases[i].name, "deadlocks", got.deadlocks, cases[i].deadlocks);
    }
}

/* The second of three receives gets too much, and the third nothing. */
static void fail_in_waitall(mv_comm *world) {
    int values[4] = {0};
    if (world->rank == 1) {
        send_int(world, 7, 0, MV_STANDARD);
        mv_test_send(world, mv_test_ints(values, 2), 0, MV_STANDARD, NULL);
        return;
    }
    MPI_Request handles[3];
    MPI_Status statuses[3];
    for (int i = 0; i < 3; i++)
        mv_test_receive(world, mv_test_ints(&values[i], 1), 1, &handles[i]);
    CU_ASSERT_EQUAL(wait_for_all(handles, 3, statuses), MPI_ERR_IN_STATUS);
    CU_ASSERT(statuses[0].MPI_ERROR == MPI_SUCCESS && handles[0] == MPI_REQUEST_NULL && values[0] == 7);
    CU_ASSERT(mv_error_class_of(statuses[1].MPI_ERROR) == MPI_ERR_TRUNCATE && handles[1] == MPI_REQUEST_NULL);
    CU_ASSERT(statuses[2].MPI_ERROR == MPI_ERR_PENDING && handles[2] != MPI_REQUEST_NULL);
}

static void a_failure_ends_waitall_as_the_profile_says(void) {
    CU_ASSERT_EQUAL(mv_test_explore((mv_test_job){fail_in_waitall, 2, .profile = "openmpi"}).deadlocks, 0);
    CU_ASSERT_EQUAL(mv_test_explore((mv_test_job){fail_in_waitall, 2, .profile = "mpich"}).deadlocks, 1);
}

static void send_persistently(mv_comm *world) {
    int value = 0;
    if (world->rank == 1) {
        CU_ASSERT_EQUAL(receive_int(world, 0), 1);
        CU_ASSERT_EQUAL(receive_int(world, 0), 2);
        return;
    }
    MPI_Request handle;
    mv_call *call = mv_test_call(MV_FN_SEND_INIT);
    mv_request *request = mv_send_request(call, &(mv_transfer){world, mv_test_ints(&value, 1), 1, 0}, MV_STANDARD);
    mv_request_launch(call, request, (mv_launch){MV_PERSISTENT, &handle, MPI_INFO_NULL}, MPI_STATUS_IGNORE);
    for (value = 1; value <= 2; value++) {
        mv_request_start(mv_test_call(MV_FN_START), request);
        wait_for_all(&handle, 1, MPI_STATUSES_IGNORE);
        CU_ASSERT(handle != MPI_REQUEST_NULL && !request->active);
    }
}

static void a_persistent_send_reads_its_buffer_at_each_start(void) {
    mv_tally got = mv_test_explore((mv_test_job){send_persistently, .ranks = 2});
    CU_ASSERT(got.messages == 2 && got.deadlocks == 0);
}

CU_TestInfo mv_request_tests[] = {
    {"programs have the executions that MPI allows", programs_have_the_executions_that_mpi_allows},
    {"a failure ends Waitall as the profile says", a_failure_ends_waitall_as_the_profile_says},
    {"a persistent send reads its buffer at each start", a_persistent_send_reads_its_buffer_at_each_start},
    CU_TEST_INFO_NULL,
};
