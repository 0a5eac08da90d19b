/* An operation stays within the block from malloc that a window was made of, even if the window claims more. */
#include "host/heaps.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"
#include "rma/window.h"

static void measure(const mv_window *window) {
    mv_part_of_window *part = mv_window_part(window, window->comm->rank);
    if (window->flavor != MPI_WIN_FLAVOR_CREATE || part->memory.size <= 0)
        return;
    size_t room = mv_heaps_room_at(part->memory.base);
    part->unallocated = room < (size_t)part->memory.size ? part->memory.size - (MPI_Aint)room : 0;
}

/* No library would return an error for this. */
static void check_reach(const mv_call *call, mv_window *window, int rank, const mv_data *remote, bool fetches) {
    (void)fetches;
    const mv_part_of_window *part = mv_window_part(window, rank);
    if (part->unallocated == 0)
        return;
    MPI_Aint low, high;
    mv_data_span(remote, &low, &high);
    if ((char *)mv_offset(remote->address, high) - part->memory.base <= part->memory.size - part->unallocated)
        return;
    mv_finding *finding =
        mv_finding_new(MV_MPI_ERROR, "rank %d accesses memory that is in rank %d's window, but is not allocated",
                       call->rank->id, mv_window_rank(window, rank)->id);
    mv_finding_at(finding, call->rank->id, "calls", &call->origin);
    mv_finding_note(finding, "the window has %ld bytes, and its block from malloc at most %ld", part->memory.size,
                    part->memory.size - part->unallocated);
    mv_finding_halt(finding);
}

const mv_observer mv_window_memory_rule = {.window_joined = measure, .issuing = check_reach};
