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
    return collective == MV_REDUCE || collective == MV_ALLREDUCE || collective == MV_REDUCE_SCATTER;
}

static bool has_elements_for(const mv_question *asked, int ranks) {
    return asked->bytes >= ranks * asked->traits.element;
}

bool mv_method_applies(const mv_question *asked, mv_method method) {
    const mv_algorithm *own = mv_algorithm_of(method);
    if (own)
        return !own->applies || own->applies(asked);
    mv_collective collective = asked->collective;
    bool may_reorder = !is_reduction(collective) || asked->traits.commutes;
    int size = asked->team->size;
    switch (method) {
    case MV_BINARY:
    case MV_CHAIN:
    case MV_PIPELINE:
    case MV_RECURSIVE_HALVING:
    case MV_SHIFT:
        return may_reorder;
    case MV_TWO_LEVEL:
        return may_reorder && mv_team_hosts(asked->team) &&
               (collective != MV_SCAN || mv_team_hosts(asked->team)->in_order);
    case MV_RING:
        return may_reorder && (collective != MV_ALLREDUCE || has_elements_for(asked, size));
    case MV_RABENSEIFNER:
        return has_elements_for(asked, mv_power_of_two_within(size));
    case MV_RECURSIVE_DOUBLING:
        return (collective != MV_ALLGATHER && collective != MV_ALLGATHERV) || mv_is_power_of_two(size);
    default:
        return true;
    }
}

static mv_selector selector_of(mv_collective collective) {
    mv_selector selector = mv_world.setup.forced[collective].selector;
    return selector == MV_AS_PROFILE ? mv_world.setup.profile->selector : selector;
}

bool mv_selects_as_open_mpi(mv_collective collective) {
    mv_selector selector = selector_of(collective);
    return selector == MV_AS_OPEN_MPI_4_0 || selector == MV_AS_OPEN_MPI || selector == MV_AS_OPEN_MPI_5;
}

mv_method mv_select(const mv_question *asked) {
    static mv_method (*const selectors[])(const mv_question *) = {[MV_AS_MPICH] = mv_select_as_mpich,
                                                                  [MV_AS_OPEN_MPI_4_0] = mv_select_as_open_mpi_4_0,
                                                                  [MV_AS_OPEN_MPI] = mv_select_as_open_mpi,
                                                                  [MV_AS_OPEN_MPI_5] = mv_select_as_open_mpi_5,
                                                                  [MV_AS_SMPI] = mv_select_as_smpi};
    return selectors[selector_of(asked->collective)](asked);
}

/* Scatterv and its kin share the code of the plain collectives, but not their rules. */
static mv_collective with_varying_pieces(mv_collective collective) {
    switch (collective) {
    case MV_SCATTER:
        return MV_SCATTERV;
    case MV_GATHER:
        return MV_GATHERV;
    case MV_ALLGATHER:
        return MV_ALLGATHERV;
    case MV_ALLTOALL:
        return MV_ALLTOALLV;
    default:
        return collective;
    }
}

mv_method mv_library_choose(const mv_question *asked) {
    mv_question exact = *asked;
    if (asked->traits.varies)
        exact.collective = with_varying_pieces(asked->collective);
    mv_method forced = asked->traits.method;
    if (forced == MV_NO_METHOD)
        forced = mv_world.setup.forced[exact.collective].methods[asked->inter];
    return forced != MV_NO_METHOD && mv_method_applies(&exact, forced) ? forced : mv_select(&exact);
}

mv_method mv_choose_rooted(mv_collective collective, const mv_comm *comm, int root, MPI_Count bytes, mv_traits traits) {
    mv_team served = root == MPI_ROOT ? mv_team_of_peers(comm) : mv_team_of(comm);
    return mv_choose(&(mv_question){collective, &served, mv_comm_is_inter(comm), bytes, traits});
}
