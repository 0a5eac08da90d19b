/* Scan and Exscan. */
#include "coll/algorithms.h"
#include "mpi_model/machine.h"

/* p - 1 rounds: each rank adds its operand to what the one before it has. */
static void chain(mv_plan *plan, mv_span data, bool inclusive) {
    const mv_comm *comm = mv_plan_comm(plan);
    mv_span lower = mv_plan_scratch_like(plan, data);
    if (comm->rank > 0) {
        mv_plan_receive(plan, lower, comm->rank - 1);
        mv_plan_fence(plan);
        mv_plan_reduce(plan, lower, data);
    }
    if (comm->rank + 1 < mv_comm_group(comm)->size)
        mv_plan_send(plan, data, comm->rank + 1);
    if (comm->rank > 0 && !inclusive)
        mv_plan_copy(plan, lower, data);
}

/* After the round at distance d, `running` combines the ranks in (rank - 2d, rank]. A rank hears only from lower ones,
 * so this is direct as it stands. */
static void doubling(mv_plan *plan, const mv_team *team, mv_span data, bool inclusive) {
    int size = team->size, me = team->rank;
    mv_span running = inclusive ? data : mv_plan_scratch_like(plan, data), lower = mv_plan_scratch_like(plan, data);
    if (!inclusive)
        mv_plan_copy(plan, data, running);
    for (int distance = 1; distance < size; distance *= 2) {
        if (me + distance < size)
            mv_team_send(plan, team, running, me + distance);
        if (me < distance)
            continue;
        mv_team_receive(plan, team, lower, me - distance);
        mv_plan_fence(plan);
        mv_plan_reduce(plan, lower, running);
        if (!inclusive && distance == 1)
            mv_plan_copy(plan, lower, data);
        else if (!inclusive)
            mv_plan_reduce(plan, lower, data);
    }
}

/* A scan on each host. Its leader gets the host's total, and from the other leaders that of all hosts before. */
static void two_level(mv_plan *plan, const mv_team *team, mv_span data) {
    mv_levels levels = mv_team_levels(team, 0);
    mv_span before = mv_plan_scratch_like(plan, data);
    int last = levels.local.size - 1;
    doubling(plan, &levels.local, data, true);
    if (last == 0)
        mv_plan_copy(plan, data, before);
    else if (levels.local.rank == last)
        mv_team_send(plan, &levels.local, data, 0);
    else if (levels.leads)
        mv_team_receive(plan, &levels.local, before, last);
    mv_plan_fence(plan);
    if (levels.leads)
        doubling(plan, &levels.leaders, before, false);
    if (levels.leaders.rank == 0)
        return;
    mv_plan_fence(plan);
    mv_bcast_among(plan, &levels.local, before, 0, (mv_traits){.method = MV_BINOMIAL});
    mv_plan_fence(plan);
    mv_plan_reduce(plan, before, data);
}

void mv_add_scan(mv_plan *plan, mv_span data, bool inclusive, mv_traits traits) {
    if (data.bytes == 0)
        return;
    mv_team team = mv_team_of(mv_plan_comm(plan));
    mv_method method = mv_choose_among(MV_SCAN, &team, data.bytes, traits);
    bool may_differ = team.size > 2 && mv_plan_order_may_matter(plan);
    if (method == MV_CHAIN || (may_differ && mv_trait_shown(MV_SCAN_ORDER, 2)))
        chain(plan, data, inclusive);
    else if (method == MV_TWO_LEVEL && inclusive)
        two_level(plan, &team, data);
    else
        doubling(plan, &team, data, inclusive);
}
