/* The plans of collectives. A new algorithm is tested here as soon as it has a name. */
#include "base/text.h"
#include "coll/algorithms.h"
#include "tests/unit/small_driver.h"
#include "tests/unit/unit.h"

/* Each piece has a value for each rank, so that algorithms which divide it have something for all. */
enum { PIECE = MV_TEST_MOST_RANKS };

typedef int piece[PIECE];

static struct {
    mv_collective collective;
    mv_method method;
    int root, wrong_values, entered;
} trial;

/* What goes from one rank to another; or, for MPI_ANY_SOURCE, the sum of what all send. */
static int value_of(int from, int to, int index) {
    int size = mv_world.setup.size, rest = 100 * to + index;
    return from == MPI_ANY_SOURCE ? 10000 * size * (size - 1) / 2 + size * rest : 10000 * from + rest;
}

static void expect(const piece got, int from, int to) {
    for (int i = 0; i < PIECE; i++)
        trial.wrong_values += got[i] != value_of(from, to, i);
}

static mv_pieces pieces_of(piece *all) {
    return (mv_pieces){{(char *)all, mv_world.setup.size * (MPI_Count)sizeof(piece)}, .each = sizeof(piece)};
}

/* Scatterv and its kin are tried with even pieces. */
static mv_collective plain(void) {
    static const mv_collective forms[] = {MV_SCATTER, MV_GATHER, MV_ALLGATHER, MV_ALLTOALL};
    return trial.collective >= MV_SCATTERV ? forms[trial.collective - MV_SCATTERV] : trial.collective;
}

static void add_steps(mv_plan *plan, piece *sent, piece *received) {
    mv_traits traits = {trial.method, .varies = plain() != trial.collective, .commutes = true, .predefined = true,
                        .element = sizeof(int)};
    mv_pieces out = pieces_of(sent), in = pieces_of(received);
    mv_span first = mv_piece(&out, 0), room = mv_piece(&in, 0);
    mv_plan_set_reduction(plan, mv_op_builtin(MPI_SUM), mv_datatype_builtin(MPI_INT));
    if (plain() == MV_SCATTER)
        mv_add_scatter(plan, &out, &room, trial.root, traits);
    else if (trial.collective == MV_BCAST)
        mv_add_bcast(plan, first, trial.root, traits);
    else if (plain() == MV_GATHER)
        mv_add_gather(plan, &first, &in, trial.root, traits);
    else if (trial.collective == MV_REDUCE)
        mv_add_reduce(plan, first, trial.root, traits);
    else if (trial.collective == MV_ALLREDUCE)
        mv_add_allreduce(plan, first, traits);
    else if (trial.collective == MV_BARRIER)
        mv_add_barrier(plan, traits);
    else if (trial.collective == MV_REDUCE_SCATTER)
        mv_add_reduce_scatter(plan, &out, traits);
    else if (trial.collective == MV_SCAN)
        mv_add_scan(plan, first, true, traits);
    else if (plain() == MV_ALLGATHER)
        mv_add_allgather(plan, &first, &in, traits);
    else
        mv_add_alltoall(plan, &out, &in, traits);
}

static void expect_results(int me, piece *sent, piece *received) {
    mv_collective which = plain();
    if ((which == MV_GATHER || which == MV_REDUCE) && me != trial.root)
        return;
    if (which == MV_SCATTER)
        expect(received[0], trial.root, me);
    else if (which == MV_BCAST)
        expect(sent[0], trial.root, 0);
    else if (which == MV_REDUCE || which == MV_ALLREDUCE)
        expect(sent[0], MPI_ANY_SOURCE, 0);
    else if (which == MV_REDUCE_SCATTER)
        expect(sent[me], MPI_ANY_SOURCE, me);
    else if (which == MV_SCAN)
        trial.wrong_values += sent[0][1] != 10000 * me * (me + 1) / 2 + me + 1;
    else if (which == MV_BARRIER)
        trial.wrong_values += trial.entered != mv_world.setup.size;
    else
        for (int from = 0; from < mv_world.setup.size; from++)
            expect(received[from], from, which == MV_ALLTOALL ? me : 0);
}

static void take_part(mv_comm *world) {
    piece sent[MV_TEST_MOST_RANKS], received[MV_TEST_MOST_RANKS] = {0};
    for (int to = 0; to < MV_TEST_MOST_RANKS; to++)
        for (int i = 0; i < PIECE; i++)
            sent[to][i] = value_of(world->rank, to, i);
    mv_call *call = mv_test_call(MV_FN_ALLTOALL); /* the family only keeps plans apart */
    mv_plan *plan = mv_plan_new(call, world, MV_FN_ALLTOALL);
    add_steps(plan, sent, received);
    trial.entered++;
    CU_ASSERT_EQUAL(mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING}), MPI_SUCCESS);
    expect_results(world->rank, sent, received);
}

/* Returns the number of messages. */
static int run_trial(const char *name, int ranks, const mv_algorithm_set *set) {
    trial.wrong_values = trial.entered = 0;
    mv_tally got = mv_test_explore((mv_test_job){take_part, ranks, .collectives = set});
    mv_expect_eq(name, "deadlocks", got.deadlocks, 0);
    mv_expect_eq(name, "the number of wrong values", trial.wrong_values, 0);
    return got.messages;
}

static void run_with_each_root(const char *algorithm, const mv_algorithm_set *set) {
    for (int ranks = 1; ranks <= MV_TEST_MOST_RANKS; ranks++)
        for (trial.root = 0; trial.root < ranks; trial.root++)
            run_trial(mv_format("%s by %s on %d ranks, with root %d", mv_collective_name(trial.collective), algorithm,
                                ranks, trial.root),
                      ranks, set);
}

static void every_algorithm_gives_right_results(void) {
    for (trial.collective = 0; trial.collective < MV_COLLECTIVES; trial.collective++) {
        trial.method = MV_NO_METHOD;
        run_with_each_root("the direct algorithm", &mv_direct_algorithms);
        for (int algorithm = 0; mv_algorithm_names(trial.collective, false)[algorithm]; algorithm++) {
            trial.method = mv_algorithm_method(trial.collective, false, algorithm);
            run_with_each_root(mv_method_name(trial.method), &mv_library_algorithms);
        }
    }
}

static void algorithms_send_as_many_messages_as_their_papers_say(void) {
    static const struct {
        const char *name;
        mv_collective collective;
        mv_method method;
        int messages; /* among p = 8 ranks */
    } cases[] = {
        {"a tree has p - 1 edges", MV_BCAST, MV_BINOMIAL, 7},
        {"a scatter down a tree, and p - 1 rounds of a ring", MV_BCAST, MV_SCATTER_RING, 7 + 7 * 8},
        {"log p rounds of doubling", MV_ALLREDUCE, MV_RECURSIVE_DOUBLING, 3 * 8},
        {"log p rounds of halving, and as many of doubling", MV_ALLREDUCE, MV_RABENSEIFNER, 6 * 8},
        {"twice round a ring", MV_ALLREDUCE, MV_RING, 2 * 7 * 8},
        {"p / 2 rounds between neighbours", MV_ALLGATHER, MV_NEIGHBOR, 4 * 8},
        {"log p rounds of Bruck's", MV_ALLTOALL, MV_BRUCK, 3 * 8},
        {"one message for each ordered pair", MV_ALLTOALL, MV_PAIRWISE, 7 * 8},
        {"up a tree and down", MV_BARRIER, MV_BINOMIAL, 2 * 7},
        {"a round on each of 4 hosts, two among them, and a message on each", MV_BARRIER, MV_TWO_LEVEL, 8 + 2 * 4 + 4},
        {"log p rounds, and a trade for the 4 ranks that are not their own mirror", MV_REDUCE_SCATTER, MV_BUTTERFLY,
         3 * 8 + 4},
    };
    trial.root = 0;
    for (size_t i = 0; i < MV_COUNT_OF(cases); i++) {
        trial.collective = cases[i].collective;
        trial.method = cases[i].method;
        mv_expect_eq(cases[i].name, "messages", run_trial(cases[i].name, 8, &mv_library_algorithms), cases[i].messages);
    }
}

/* In a chain rank 2 needs rank 1, which here waits for rank 2 first. */
static void bcast_around_a_message(mv_comm *world) {
    int value = 0;
    if (world->rank == 1)
        mv_test_receive(world, mv_test_ints(&value, 1), 2, NULL);
    mv_call *call = mv_test_call(MV_FN_BCAST);
    mv_plan *plan = mv_plan_new(call, world, MV_FN_BCAST);
    mv_add_bcast(plan, (mv_span){(char *)&value, sizeof value}, 0, (mv_traits){.method = MV_CHAIN});
    mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING});
    if (world->rank == 2)
        mv_test_send(world, mv_test_ints(&value, 1), 1, MV_STANDARD, NULL);
}

static void a_direct_algorithm_waits_only_for_its_data(void) {
    mv_test_job job = {bcast_around_a_message, 3, .collectives = &mv_direct_algorithms};
    CU_ASSERT_EQUAL(mv_test_explore(job).deadlocks, 0);
    job.collectives = &mv_library_algorithms;
    CU_ASSERT_EQUAL(mv_test_explore(job).deadlocks, 1);
}

CU_TestInfo mv_collective_tests[] = {
    {"every algorithm gives right results", every_algorithm_gives_right_results},
    {"algorithms send as many messages as their papers say", algorithms_send_as_many_messages_as_their_papers_say},
    {"a direct algorithm waits only for its data", a_direct_algorithm_waits_only_for_its_data},
    CU_TEST_INFO_NULL,
};
