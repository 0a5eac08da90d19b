#include "rma/atomicity.h"

#include "mpi_model/packing.h"

enum { MIXED = -1, UNKNOWN = -2 };

typedef struct phasing {
    uintptr_t size;
    int phase;
} phasing;

static void note_phase(void *context, char *start, size_t length) {
    (void)length;
    phasing *state = context;
    int phase = (int)((uintptr_t)start % state->size);
    state->phase = state->phase == UNKNOWN || state->phase == phase ? phase : MIXED;
}

/* The runs of a pair with a gap need not begin where its elements do. */
static int phase_of(const mv_data *data, const mv_datatype *unit) {
    phasing state = {(uintptr_t)mv_extent(unit), UNKNOWN};
    if (data->type == unit)
        note_phase(&state, data->address, 0);
    else if (unit->size == mv_extent(unit))
        mv_each_run(data, mv_data_bytes(data), note_phase, &state);
    return MV_MAX(state.phase, MIXED);
}

/* A member that has changed its hints may be ahead of the other. */
static mv_mixing mixing_of(const mv_window *window, int target) {
    const mv_window_hints *own = &mv_window_part(window, window->comm->rank)->hints,
                          *theirs = &mv_window_part(window, target)->hints;
    return own->calls == theirs->calls ? MV_MAX(own->mixing, theirs->mixing) : own->mixing;
}

mv_atomicity mv_atomicity_of(const mv_window *window, int target, const mv_data *data, const mv_datatype *unit,
                             MPI_Op op) {
    const mv_target *known = mv_map_get(&window->by_rank, (uint64_t)target);
    return (mv_atomicity){op, mixing_of(window, target), phase_of(data, unit),
                          .issued = mv_the_driver.ordering->moment(), .may_have_seen = known && known->has_fetched};
}

/* A compare-and-swap has the op MPI_REPLACE, which the locks that are built on it mix it with. */
static bool ops_go_together(const mv_atomicity *a, const mv_atomicity *b) {
    if (a->op == b->op || a->mixing == MV_ANY_OPS || b->mixing == MV_ANY_OPS)
        return true;
    if (a->mixing == MV_SAME_OP && b->mixing == MV_SAME_OP)
        return false;
    return a->op == MPI_NO_OP || b->op == MPI_NO_OP;
}

/* A rank that has seen the effect of an operation comes after it, even if that is not complete yet. What it has seen
 * is only known of operations that start at one address. */
static bool are_concurrent(const mv_access *later, const mv_access *earlier) {
    if (later->rank == earlier->rank || (later->queue != earlier->queue && later->atomicity.may_have_seen))
        return false;
    return !earlier->atomicity.has_effect ||
           !mv_the_driver.ordering->precedes(earlier->atomicity.effective, later->atomicity.issued);
}

const char *mv_atomicity_breach(const mv_access *later, const mv_access *earlier) {
    const mv_atomicity *a = &later->atomicity, *b = &earlier->atomicity;
    if (a->phase != b->phase && a->phase != MIXED && b->phase != MIXED)
        return "the elements of one straddle those of the other; accumulates are atomic only element by element";
    if (ops_go_together(a, b) || mv_access_is_past(earlier) || !are_concurrent(later, earlier))
        return NULL;
    return a->mixing == MV_SAME_OP
               ? "their ops differ, and the window's hint accumulate_ops=same_op promises that they do not"
               : "their ops differ; accumulates that meet at one address must have the same op, or MPI_NO_OP";
}

bool mv_atomicity_is_same(const mv_atomicity *a, const mv_atomicity *b) {
    return a->op == b->op && a->phase == b->phase;
}
