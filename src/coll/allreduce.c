#include "coll/algorithms.h"
#include "coll/doubling.h"

/* Each piece goes round the ring once to be reduced, and once to be shared: 2 (p - 1) rounds of 1/p of the message. */
static void ring(mv_plan *plan, const mv_team *team, mv_span data, MPI_Count element) {
    mv_pieces pieces = mv_divide(data, element, team->size);
    mv_reduce_scatter_ring(plan, team, &pieces);
    mv_allgather_among(plan, team, &pieces, (mv_traits){.method = MV_RING});
}

static void reduce_and_bcast(mv_plan *plan, const mv_team *team, mv_span data, mv_traits traits, mv_method reduce,
                             mv_method bcast) {
    mv_reduce_among(plan, team, data, 0, mv_using(traits, reduce));
    if (reduce != MV_LINEAR) /* which leaves no receive under way; a direct algorithm waits for no send */
        mv_plan_fence(plan);
    mv_bcast_among(plan, team, data, 0, mv_using(traits, bcast));
}

static void allreduce_among(mv_plan *plan, const mv_team *team, mv_span data, mv_traits traits);

/* Among the leaders of the hosts, between two binomial trees on each. */
static void two_level(mv_plan *plan, const mv_team *team, mv_span data, mv_traits traits) {
    mv_levels levels = mv_team_levels(team, 0);
    mv_reduce_among(plan, &levels.local, data, levels.leader, mv_using(traits, MV_BINOMIAL));
    if (levels.leads)
        allreduce_among(plan, &levels.leaders, data, mv_using(traits, MV_NO_METHOD));
    mv_plan_fence(plan);
    mv_bcast_among(plan, &levels.local, data, levels.leader, mv_using(traits, MV_BINOMIAL));
}

static void allreduce_among(mv_plan *plan, const mv_team *team, mv_span data, mv_traits traits) {
    mv_method method = mv_choose_among(MV_ALLREDUCE, team, data.bytes, traits);
    bool works_in_output = method == MV_RECURSIVE_DOUBLING || method == MV_RABENSEIFNER || method == MV_RING;
    if (works_in_output && !traits.in_place) /* a library first copies the input there */
        mv_plan_copy(plan, (mv_span){NULL, data.bytes}, (mv_span){NULL, data.bytes});
    if (mv_algorithm_of(method))
        mv_algorithm_of(method)->add(plan, &(mv_arguments){team, .data = data, .traits = traits});
    else if (method == MV_RECURSIVE_DOUBLING)
        mv_allreduce_doubling(plan, team, data);
    else if (method == MV_RABENSEIFNER)
        mv_allreduce_rabenseifner(plan, team, data, traits);
    else if (method == MV_RING)
        ring(plan, team, data, traits.element);
    else if (method == MV_TWO_LEVEL)
        two_level(plan, team, data, traits);
    else if (method == MV_REDUCE_BCAST)
        reduce_and_bcast(plan, team, data, traits, MV_NO_METHOD, MV_NO_METHOD);
    else if (method == MV_BINOMIAL)
        reduce_and_bcast(plan, team, data, traits, MV_BINOMIAL, MV_BINOMIAL_NONBLOCKING);
    else
        reduce_and_bcast(plan, team, data, traits, MV_LINEAR, MV_LINEAR_NONBLOCKING);
}

void mv_library_allreduce_across(mv_plan *plan, mv_span data, mv_traits traits) {
    mv_team team = mv_team_of(mv_plan_comm(plan));
    mv_reduce_across_to_leaders(plan, data, traits);
    mv_plan_fence(plan);
    mv_bcast_among(plan, &team, data, 0, traits);
}

void mv_add_allreduce(mv_plan *plan, mv_span data, mv_traits traits) {
    mv_team team = mv_team_of(mv_plan_comm(plan));
    if (data.bytes == 0)
        return;
    if (mv_comm_is_inter(team.comm))
        mv_the_driver.collectives->allreduce_across(plan, data, traits);
    else
        allreduce_among(plan, &team, data, traits);
}
