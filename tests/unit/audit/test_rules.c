/* The audit's rules, each as the only observer. */
#include "coll/algorithms.h"
#include "requests/completion.h"
#include "tests/unit/small_driver.h"
#include "tests/unit/unit.h"

extern const mv_observer mv_type_rule, mv_buffer_rule, mv_collective_rule, mv_leak_rule;

/* Each program is right unless this is set. */
static bool errs;

static void wait_for(MPI_Request *handle) {
    mv_complete(mv_test_call(MV_FN_WAIT),
                &(mv_completion){MV_ONE, .count = 1, .handles = handle, .statuses = MPI_STATUS_IGNORE});
}

static void receive_as_float(mv_comm *world) {
    int value = 0;
    if (world->rank == 0)
        mv_test_send(world, mv_test_ints(&value, 1), 1, MV_STANDARD, NULL);
    else
        mv_test_receive(world, (mv_data){&value, 1, mv_datatype_builtin(errs ? MPI_FLOAT : MPI_INT)}, 0, NULL);
}

static void change_send_buffer(mv_comm *world) {
    int values[2] = {0};
    MPI_Request handle;
    if (world->rank == 1) {
        mv_test_receive(world, mv_test_ints(values, 1), 0, NULL);
        return;
    }
    mv_test_send(world, mv_test_ints(values, 1), 1, MV_STANDARD, &handle);
    values[errs ? 0 : 1]++;
    wait_for(&handle);
}

static void overlap_receives(mv_comm *world) {
    int values[4] = {0};
    MPI_Request handles[2];
    for (int i = 0; i < 2; i++) {
        if (world->rank == 0)
            mv_test_send(world, mv_test_ints(values, 2), 1, MV_STANDARD, &handles[i]);
        else
            mv_test_receive(world, mv_test_ints(&values[errs ? i : 2 * i], 2), 0, &handles[i]);
    }
    wait_for(&handles[0]);
    wait_for(&handles[1]);
}

static void name_own_root(mv_comm *world) {
    mv_call *call = mv_test_call(MV_FN_BCAST);
    mv_plan *plan = mv_plan_new(call, world, MV_FN_BCAST);
    int root = errs ? world->rank : 0;
    mv_terms_set_root(mv_plan_terms(plan), root);
    mv_add_bcast(plan, (mv_span){NULL, 1}, root, (mv_traits){0});
    mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING});
}

static void forget_request(mv_comm *world) {
    int value = 0;
    MPI_Request handle;
    if (world->rank == 1) {
        mv_test_receive(world, mv_test_ints(&value, 1), 0, NULL);
        return;
    }
    mv_test_send(world, mv_test_ints(&value, 1), 1, MV_STANDARD, &handle);
    if (!errs)
        wait_for(&handle);
}

static void each_rule_alone_finds_its_mistake(void) {
    static const struct {
        const char *name;
        void (*program)(mv_comm *world);
        const mv_observer *rule;
        mv_finding_kind kind;
    } cases[] = {
        {"an int is received as a float", receive_as_float, &mv_type_rule, MV_TYPE_MISMATCH},
        {"a send buffer changes", change_send_buffer, &mv_buffer_rule, MV_BUFFER_RACE},
        {"two receive buffers overlap", overlap_receives, &mv_buffer_rule, MV_BUFFER_RACE},
        {"the roots differ", name_own_root, &mv_collective_rule, MV_COLLECTIVE_MISMATCH},
        {"a request is never completed", forget_request, &mv_leak_rule, MV_LEAK},
    };
    for (size_t i = 0; i < MV_COUNT_OF(cases); i++) {
        mv_test_job job = {cases[i].program, 2, .observer = cases[i].rule};
        errs = false;
        mv_expect_eq(cases[i].name, "findings once it is mended", mv_test_explore(job).findings, 0);
        errs = true;
        mv_tally got = mv_test_explore(job);
        mv_expect_eq(cases[i].name, "findings", got.findings, 1);
        mv_expect_eq(cases[i].name, "the kind", got.latest_finding, cases[i].kind);
        job.observer = NULL;
        mv_expect_eq(cases[i].name, "findings without the rule", mv_test_explore(job).findings, 0);
    }
}

CU_TestInfo mv_rule_tests[] = {
    {"each rule alone finds its mistake", each_rule_alone_finds_its_mistake},
    CU_TEST_INFO_NULL,
};
