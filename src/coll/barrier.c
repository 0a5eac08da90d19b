#include "coll/algorithms.h"
#include "coll/trees.h"

static const mv_span nothing;

static void tell(mv_plan *plan, const mv_team *team, int rank) {
    mv_plan_send(plan, nothing, mv_team_member(team, rank));
}

static void hear(mv_plan *plan, const mv_team *team, int rank) {
    mv_plan_receive(plan, nothing, mv_team_member(team, rank));
}

/* In round k each rank tells the one 2^k before it all that it has heard: ceil(log p) rounds. */
static void bruck(mv_plan *plan, const mv_team *team, MPI_Count bytes) {
    for (int distance = 1; distance < team->size; distance *= 2) {
        mv_span heard = {NULL, MV_MIN(distance, team->size - distance) * bytes};
        mv_plan_send(plan, heard, mv_team_member(team, mv_team_around(team, -distance)));
        mv_plan_receive(plan, heard, mv_team_member(team, mv_team_around(team, distance)));
        mv_plan_fence(plan);
    }
}

static void report_and_wait(mv_plan *plan, const mv_team *team, int rank) {
    tell(plan, team, rank);
    hear(plan, team, rank);
    mv_plan_fence(plan);
}

/* All report to rank 0, which then lets them go. */
static void linear(mv_plan *plan, const mv_team *team) {
    if (team->rank > 0) {
        report_and_wait(plan, team, 0);
        return;
    }
    for (int peer = 1; peer < team->size; peer++)
        hear(plan, team, peer);
    mv_plan_fence(plan);
    for (int peer = 1; peer < team->size; peer++)
        tell(plan, team, peer);
    mv_plan_fence(plan);
}

/* Up the tree, and down again. */
static void binomial(mv_plan *plan, const mv_team *team) {
    mv_tree tree = mv_knomial_tree(team, 2);
    for (int i = tree.child_count - 1; i >= 0; i--)
        hear(plan, team, tree.children[i]);
    mv_plan_fence(plan);
    if (tree.parent >= 0)
        report_and_wait(plan, team, tree.parent);
    for (int i = 0; i < tree.child_count; i++)
        tell(plan, team, tree.children[i]);
    mv_plan_fence(plan);
}

/* log p rounds in pairs. Each rank beyond a power of two has another stand in for it. */
static void recursive_doubling(mv_plan *plan, const mv_team *team) {
    int players = mv_power_of_two_within(team->size), extra = team->rank + players;
    if (team->rank >= players) {
        report_and_wait(plan, team, team->rank - players);
        return;
    }
    if (extra < team->size) {
        hear(plan, team, extra);
        mv_plan_fence(plan);
    }
    for (int bit = 1; bit < players; bit *= 2)
        report_and_wait(plan, team, team->rank ^ bit);
    if (extra < team->size) {
        tell(plan, team, extra);
        mv_plan_fence(plan);
    }
}

/* On each host, then among their leaders, who broadcast a byte to say so. */
static void two_level(mv_plan *plan, const mv_team *team) {
    mv_levels levels = mv_team_levels(team, 0);
    bruck(plan, &levels.local, 0);
    if (levels.leads)
        bruck(plan, &levels.leaders, 0);
    mv_bcast_among(plan, &levels.local, (mv_span){NULL, 1}, levels.leader, (mv_traits){.method = MV_BINOMIAL});
    mv_plan_fence(plan);
}

void mv_barrier_among(mv_plan *plan, const mv_team *team, mv_traits traits) {
    mv_method method = mv_choose_among(MV_BARRIER, team, 0, traits);
    if (mv_algorithm_of(method))
        mv_algorithm_of(method)->add(plan, &(mv_arguments){team, .traits = traits});
    else if (method == MV_BRUCK)
        bruck(plan, team, 0);
    else if (method == MV_BINOMIAL)
        binomial(plan, team);
    else if (method == MV_RECURSIVE_DOUBLING)
        recursive_doubling(plan, team);
    else if (method == MV_TWO_LEVEL)
        two_level(plan, team);
    else
        linear(plan, team);
}

/* On an intercommunicator the members of both groups are one team. */
void mv_library_exchange(mv_plan *plan, MPI_Count bytes) {
    const mv_comm *comm = mv_plan_comm(plan);
    bruck(plan, &(mv_team){comm->context->member_count, mv_comm_member(comm), .replaced = -1}, bytes);
}

void mv_library_barrier_across(mv_plan *plan) {
    mv_library_exchange(plan, 0);
}

void mv_add_exchange(mv_plan *plan, MPI_Count bytes) {
    mv_the_driver.collectives->exchange(plan, bytes);
}

void mv_add_barrier(mv_plan *plan, mv_traits traits) {
    mv_team team = mv_team_of(mv_plan_comm(plan));
    if (mv_comm_is_inter(team.comm))
        mv_the_driver.collectives->barrier_across(plan);
    else
        mv_barrier_among(plan, &team, traits);
}
