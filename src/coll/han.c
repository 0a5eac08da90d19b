/* The collectives of Open MPI's component `han`: one among the leaders of the hosts and one on each host, each by its
 * own choice of algorithm. Bcast and the reductions go in segments, with nonblocking calls among the leaders. */
#include "coll/algorithms.h"

static mv_traits for_a_level(const mv_arguments *given, bool nonblocking) {
    mv_traits traits = mv_using(given->traits, MV_NO_METHOD);
    traits.nonblocking |= nonblocking;
    return traits;
}

/* The pieces of all ranks, host by host, as one for each host. */
static mv_pieces blocks_of(const mv_pieces *sorted, const mv_levels *levels) {
    return (mv_pieces){.all = sorted->all, .each = sorted->each * levels->local.size};
}

/* Where the pieces of all ranks come together, host by host. */
static mv_pieces room_by_host(mv_plan *plan, const mv_team *team, const mv_pieces *pieces) {
    return mv_team_hosts(team)->in_order ? *pieces : mv_plan_scratch_pieces(plan, mv_piece(pieces, 0), team->size);
}

static void sort_by_rank(mv_plan *plan, const mv_team *team, const mv_pieces *sorted, const mv_pieces *pieces) {
    const mv_hosts *hosts = mv_team_hosts(team);
    mv_plan_fence(plan);
    for (int entry = 0; !hosts->in_order && entry < team->size; entry++)
        mv_plan_copy(plan, mv_piece(sorted, entry), mv_piece(pieces, hosts->ranks[entry]));
}

/* At a leader, the pieces of its host. */
static mv_pieces gather_on_host(mv_plan *plan, const mv_arguments *given, const mv_levels *levels) {
    mv_span mine = given->mine ? *given->mine : mv_piece(given->pieces, given->team->rank);
    mv_pieces held = levels->leads ? mv_plan_scratch_pieces(plan, mine, levels->local.size) : (mv_pieces){0};
    mv_gather_among(plan, &levels->local, &mine, &held, levels->leader, for_a_level(given, false));
    mv_plan_fence(plan);
    return held;
}

static void add_scatter(mv_plan *plan, const mv_arguments *given) {
    mv_levels levels = mv_team_levels(given->team, given->root);
    bool is_root = given->team->rank == given->root;
    mv_pieces held = {0};
    if (levels.leads) {
        mv_pieces sorted = is_root ? mv_sort_by_host(plan, mv_team_hosts(given->team), given->pieces) : held;
        mv_pieces blocks = blocks_of(&sorted, &levels);
        held = mv_plan_scratch_pieces(plan, is_root ? mv_piece(&sorted, 0) : *given->mine, levels.local.size);
        mv_scatter_among(plan, &levels.leaders, &blocks, &held.all, levels.root, for_a_level(given, false));
        mv_plan_fence(plan);
    }
    mv_scatter_among(plan, &levels.local, &held, given->mine, levels.leader, for_a_level(given, false));
}

static void add_gather(mv_plan *plan, const mv_arguments *given) {
    mv_levels levels = mv_team_levels(given->team, given->root);
    bool is_root = given->team->rank == given->root;
    mv_pieces held = gather_on_host(plan, given, &levels);
    mv_pieces sorted = is_root ? room_by_host(plan, given->team, given->pieces) : (mv_pieces){0};
    mv_pieces blocks = blocks_of(&sorted, &levels);
    if (levels.leads)
        mv_gather_among(plan, &levels.leaders, &held.all, &blocks, levels.root, for_a_level(given, false));
    if (is_root)
        sort_by_rank(plan, given->team, &sorted, given->pieces);
}

static void add_allgather(mv_plan *plan, const mv_arguments *given) {
    mv_levels levels = mv_team_levels(given->team, 0);
    mv_pieces held = gather_on_host(plan, given, &levels);
    if (levels.leads) {
        mv_pieces sorted = room_by_host(plan, given->team, given->pieces), blocks = blocks_of(&sorted, &levels);
        mv_plan_copy(plan, held.all, mv_piece(&blocks, levels.leaders.rank));
        mv_allgather_among(plan, &levels.leaders, &blocks, for_a_level(given, false));
        sort_by_rank(plan, given->team, &sorted, given->pieces);
    }
    mv_bcast_among(plan, &levels.local, given->pieces->all, levels.leader, for_a_level(given, false));
}

/* Only the first segment can go among the leaders by a blocking call. */
static void bcast_segments(mv_plan *plan, const mv_arguments *given, bool starts_blocking) {
    mv_levels levels = mv_team_levels(given->team, given->root);
    int count = mv_segment_count(given->data);
    mv_pieces segments = mv_divide(given->data, 1, count);
    for (int i = 0; i < count; i++) {
        mv_span segment = mv_piece(&segments, i);
        if (levels.leads)
            mv_bcast_among(plan, &levels.leaders, segment, levels.root, for_a_level(given, i > 0 || !starts_blocking));
        mv_plan_fence(plan);
        mv_bcast_among(plan, &levels.local, segment, levels.leader, for_a_level(given, false));
    }
}

static void add_bcast(mv_plan *plan, const mv_arguments *given) {
    bcast_segments(plan, given, true);
}

static void add_reduce(mv_plan *plan, const mv_arguments *given) {
    mv_levels levels = mv_team_levels(given->team, given->root);
    int count = (int)MV_MIN(mv_segment_count(given->data), given->data.bytes / given->traits.element);
    mv_pieces segments = mv_divide(given->data, given->traits.element, count);
    for (int i = 0; i < count; i++) {
        mv_reduce_among(plan, &levels.local, mv_piece(&segments, i), levels.leader, for_a_level(given, false));
        mv_plan_fence(plan);
        if (levels.leads)
            mv_reduce_among(plan, &levels.leaders, mv_piece(&segments, i), levels.root, for_a_level(given, true));
    }
}

static void add_allreduce(mv_plan *plan, const mv_arguments *given) {
    add_reduce(plan, given);
    mv_plan_fence(plan);
    bcast_segments(plan, given, false);
}

static void add_barrier(mv_plan *plan, const mv_arguments *given) {
    mv_levels levels = mv_team_levels(given->team, 0);
    mv_barrier_among(plan, &levels.local, for_a_level(given, false));
    if (levels.leads)
        mv_barrier_among(plan, &levels.leaders, for_a_level(given, false));
    mv_barrier_among(plan, &levels.local, for_a_level(given, false));
}

static bool applies(const mv_question *asked) {
    const mv_hosts *hosts = mv_team_hosts(asked->team);
    bool reduces = asked->collective == MV_REDUCE || asked->collective == MV_ALLREDUCE;
    bool takes_any_hosts = asked->collective == MV_ALLREDUCE || asked->collective == MV_BARRIER;
    return hosts && (takes_any_hosts || hosts->are_even) && (!reduces || asked->traits.commutes);
}

const mv_algorithm mv_scatter_han = {add_scatter, applies}, mv_bcast_han = {add_bcast, applies},
                   mv_gather_han = {add_gather, applies}, mv_reduce_han = {add_reduce, applies},
                   mv_allreduce_han = {add_allreduce, applies}, mv_allgather_han = {add_allgather, applies},
                   mv_barrier_han = {add_barrier, applies};
