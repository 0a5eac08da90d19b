#include "checker/files/consistency.h"

#define SYNCS "MPI_File_sync, a barrier and MPI_File_sync again"

static const mv_file_flaw UNORDERED_STREAMS = {
    MV_NO_ORDER, "flush or close the file, and then put a message, a barrier or a lock between the two"};
static const mv_file_flaw UNORDERED = {MV_NO_ORDER,
                                       "use different bytes, or put " SYNCS
                                       " between the two; neither a collective access nor MPI_File_close is a barrier"};
static const mv_file_flaw UNORDERED_IN_LIBRARY = {MV_NO_ORDER, "use different data, or put a barrier between the two"};
static const mv_file_flaw INCOMPLETE = {"the first is not complete yet",
                                        "complete the first access before the second starts"};
static const mv_file_flaw NOT_FLUSHED = {"the writer does not sync in between",
                                         "MPI may hold a write back until its rank syncs or closes the file: put " SYNCS
                                         " between the two"};
static const mv_file_flaw NOT_REFRESHED = {
    "the reader does not sync in between",
    "MPI may answer a read from a cache that is as old as the reader's last sync: put " SYNCS " between the two"};

/* The order of the execution leaves only one way round. */
static bool is_before(const mv_file_place *a, const mv_file_place *b) {
    return a->moment < b->moment && mv_are_ordered(a, b);
}

static bool needs_no_order(const mv_mpi_use *a, const mv_mpi_use *b) {
    return a && b && a->opening == b->opening && ((a->is_atomic && b->is_atomic) || a->is_for_all || b->is_for_all);
}

static const mv_file_flaw *lack_of_order(const mv_mpi_use *a, const mv_mpi_use *b) {
    return (a && a->sequence) || (b && b->sequence) ? &UNORDERED : &UNORDERED_IN_LIBRARY;
}

/* No cache can make a read see a later write, nor put an earlier write that has been synced over a later one. */
const mv_file_flaw *mv_flaw_between(const mv_file_place *earlier, bool earlier_changes, const mv_file_place *later,
                                    bool later_changes) {
    const mv_mpi_use *first = earlier->through, *second = later->through;
    if (!first && !second)
        return mv_are_ordered(earlier, later) ? NULL : &UNORDERED_STREAMS;
    bool is_told_late = !second && !later_changes && later->moment <= earlier->moment;
    if (needs_no_order(first, second) || (is_told_late && mv_are_ordered(earlier, later)))
        return NULL;
    const mv_file_place *done = first ? first->completed : earlier;
    if (!done || !mv_are_ordered(done, later))
        return mv_are_ordered(earlier, later) ? &INCOMPLETE : lack_of_order(first, second);
    if (!earlier_changes || (first && second && first->handle == second->handle))
        return NULL;
    const mv_file_place *flushed = first && first->sequence ? first->sequence->ended : done;
    if (!flushed || !mv_are_ordered(flushed, later))
        return &NOT_FLUSHED;
    return later_changes || !second || !second->sequence || is_before(flushed, second->sequence->begun)
               ? NULL
               : &NOT_REFRESHED;
}
