#include "coll/choice.h"

#include "mpi_model/profile.h"

#define DECLARE(method, collective, name, algorithm) extern const mv_algorithm algorithm;
#define LIST(method, collective, name, algorithm) [method] = &(algorithm),

MV_ALGORITHM_FILES(DECLARE)

const mv_algorithm *mv_algorithm_of(mv_method method) {
    static const mv_algorithm *const algorithms[MV_METHODS] = {MV_ALGORITHM_FILES(LIST)};
    return algorithms[method];
}

static bool is_reduction(mv_collective collective) {
    return collective == MV_REDUCE || collective == MV_ALLREDUCE;
}

static bool has_elements_for(const mv_question *asked, int ranks) {
    return asked->bytes >= ranks * asked->traits.element;
}

bool mv_method_applies(const mv_question *asked, mv_method method) {
    const mv_algorithm *own = mv_algorithm_of(method);
    if (own)
        return !own->applies || own->applies(asked);
    bool reduces = is_reduction(asked->collective), may_reorder = !reduces || asked->traits.commutes;
    int size = asked->team->size;
    switch (method) {
    case MV_BINARY:
    case MV_CHAIN:
    case MV_PIPELINE:
        return may_reorder;
    case MV_TWO_LEVEL:
        return may_reorder && mv_team_hosts(asked->team);
    case MV_RING:
        return may_reorder && (!reduces || has_elements_for(asked, size));
    case MV_RABENSEIFNER:
        return has_elements_for(asked, mv_power_of_two_within(size));
    case MV_RECURSIVE_DOUBLING:
        return reduces || mv_is_power_of_two(size);
    default:
        return true;
    }
}

mv_method mv_select(const mv_question *asked) {
    mv_selector selector = mv_world.setup.forced[asked->collective].selector;
    if (selector == MV_AS_PROFILE)
        selector = mv_world.setup.profile->selector;
    if (selector == MV_AS_MPICH)
        return mv_select_as_mpich(asked);
    return selector == MV_AS_OPEN_MPI ? mv_select_as_open_mpi(asked) : mv_select_as_smpi(asked);
}

/* Scatterv and its kin have one method each. */
static mv_method for_varying_pieces(mv_collective collective) {
    if (collective == MV_ALLGATHER)
        return MV_BRUCK;
    return collective == MV_ALLTOALL ? MV_SCATTERED : MV_LINEAR_NONBLOCKING;
}

mv_method mv_library_choose(const mv_question *asked) {
    if (asked->traits.varies)
        return for_varying_pieces(asked->collective);
    mv_method forced = asked->traits.method;
    if (forced == MV_NO_METHOD)
        forced = mv_world.setup.forced[asked->collective].methods[asked->inter];
    return forced != MV_NO_METHOD && mv_method_applies(asked, forced) ? forced : mv_select(asked);
}

mv_method mv_choose_rooted(mv_collective collective, const mv_comm *comm, int root, MPI_Count bytes, mv_traits traits) {
    mv_team served = root == MPI_ROOT ? mv_team_of_peers(comm) : mv_team_of(comm);
    return mv_choose(&(mv_question){collective, &served, mv_comm_is_inter(comm), bytes, traits});
}
