#include "rma/window.h"

#include "coll/algorithms.h"
#include "mpi_model/packing.h"

const mv_opening *mv_window_fence(const mv_window *window, int rank) {
    const mv_opening *fence = &mv_window_part(window, rank)->fences[window->fences % 2];
    return fence->count == window->fences ? fence : NULL;
}

mv_gate *mv_window_gate(const mv_window *window, mv_gate *gate) {
    return window->flavor == MPI_WIN_FLAVOR_SHARED ? NULL : gate;
}

mv_plan *mv_window_barrier(mv_call *call, const mv_window *window, mv_function family) {
    mv_plan *plan = mv_plan_new(call, window->comm, family);
    mv_add_exchange(plan, 0);
    return plan;
}

typedef struct search {
    const mv_part_of_window *part;
    bool is_outside;
} search;

/* Regions may adjoin. */
static void look_among_attached(void *context, char *start, size_t length) {
    search *state = context;
    const mv_region *regions = state->part->attached.items;
    for (char *end = start + length; start < end && !state->is_outside;) {
        const mv_region *each = regions + state->part->attached.count;
        while (each > regions && !(each[-1].base <= start && start < each[-1].base + each[-1].size))
            each--;
        state->is_outside = each == regions;
        start = each > regions ? each[-1].base + each[-1].size : end;
    }
}

bool mv_window_locate(mv_call *call, const mv_window *window, int rank, MPI_Aint displacement, mv_data *data) {
    search state = {mv_window_part(window, rank), false};
    MPI_Aint offset, low, high;
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC && mv_filter_of_addresses && mv_data_bytes(data) > 0)
        displacement = mv_filter_of_addresses->displacement(call, mv_window_rank(window, rank), displacement);
    bool overflows = __builtin_mul_overflow(displacement, state.part->unit, &offset);
    data->address = mv_offset(state.part->memory.base, offset);
    if (mv_data_bytes(data) == 0)
        return true;
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        mv_each_run(data, mv_data_bytes(data), look_among_attached, &state);
        return !state.is_outside ||
               MV_REJECT(call, MPI_ERR_RMA_RANGE, "rank %d has not attached the memory at 0x%lx", rank, displacement);
    }
    mv_data_span(data, &low, &high);
    bool is_inside = !overflows && low >= -offset && high <= state.part->memory.size - offset;
    return is_inside ||
           MV_REJECT(call, MPI_ERR_RMA_RANGE, "the data lies from byte %ld to %ld, and rank %d's window has %ld",
                     (MPI_Aint)((uintptr_t)offset + (uintptr_t)low), (MPI_Aint)((uintptr_t)offset + (uintptr_t)high),
                     rank, state.part->memory.size);
}

mv_target *mv_window_target(mv_window *window, int rank) {
    mv_target *target = mv_map_get(&window->by_rank, (uint64_t)rank);
    if (!target) {
        target = mv_copy(&(mv_target){.rank = rank}, sizeof *target);
        mv_map_put(&window->by_rank, (uint64_t)rank, target);
        mv_list_append(&window->targets, &target->in_window);
    }
    return target;
}

int mv_window_news_of(const mv_window *window, const mv_target *target) {
    bool is_known = mv_gate_is_passed(&window->creation) || target->has_answered || target->rank == window->comm->rank;
    return is_known ? 0 : mv_window_part(window, target->rank)->joined;
}
