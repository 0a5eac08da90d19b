#include "rma/lifetime.h"

#include "coll/algorithms.h"
#include "coll/lone_construction.h"
#include "mpi_model/driver.h"
#include "mpi_model/failure.h"
#include "mpi_model/observer.h"
#include "rma/atomics.h"

#include <stdlib.h>

static mv_function family_of(int flavor) {
    static const mv_function families[] = {[MPI_WIN_FLAVOR_CREATE] = MV_FN_WIN_CREATE,
                                           [MPI_WIN_FLAVOR_ALLOCATE] = MV_FN_WIN_ALLOCATE,
                                           [MPI_WIN_FLAVOR_DYNAMIC] = MV_FN_WIN_CREATE_DYNAMIC,
                                           [MPI_WIN_FLAVOR_SHARED] = MV_FN_WIN_ALLOCATE_SHARED};
    return families[flavor];
}

/* Parts that may lie apart do, so that a program cannot count on their being adjacent. */
static MPI_Aint room_for(const mv_window *window, int rank, bool lie_apart) {
    enum { LINE = 64 };
    MPI_Aint size = mv_window_part(window, rank)->memory.size;
    return lie_apart && size > 0 ? (size / LINE + 2) * LINE : size;
}

/* From the heap of whichever member comes first; every rank can reach it. */
static bool share_memory(const mv_window *window) {
    mv_region *whole = &window->common->shared_memory;
    if (whole->base)
        return true;
    bool lie_apart = true;
    for (int rank = 0; rank < mv_window_size(window); rank++)
        lie_apart &= mv_window_part(window, rank)->hints.may_lie_apart;
    whole->size = 0;
    for (int rank = 0; rank < mv_window_size(window); rank++)
        whole->size += room_for(window, rank, lie_apart);
    whole->base = calloc(1, (size_t)whole->size + 1);
    for (MPI_Aint rank = 0, offset = 0; whole->base && rank < mv_window_size(window); rank++) {
        mv_region *memory = &mv_window_part(window, (int)rank)->memory;
        memory->base = lie_apart && memory->size == 0 ? NULL : whole->base + offset;
        offset += room_for(window, (int)rank, lie_apart);
    }
    return whole->base != NULL;
}

static mv_region exposed_by(const mv_window *window) {
    return window->flavor == MPI_WIN_FLAVOR_SHARED ? window->common->shared_memory
                                                   : mv_window_part(window, window->comm->rank)->memory;
}

void mv_window_take_hints(const mv_window *window, const mv_info *hints) {
    mv_window_hints_take(&mv_window_part(window, window->comm->rank)->hints, hints, &mv_self->call->origin);
    MV_NOTIFY(hinted, window);
}

static void find_context(mv_plan *plan, void *context) {
    mv_meeting *meeting = mv_plan_meeting(plan);
    if (!meeting->shared) {
        mv_context *made = mv_context_new(mv_group_retain(mv_comm_group(mv_plan_comm(plan))), NULL);
        meeting->shared = mv_copy((void *)&made, sizeof(void *));
    }
    *(mv_context **)context = *(mv_context **)meeting->shared;
}

/* The first member makes the context, so that none has to wait for it. That step runs as the plan starts, or never. */
static mv_comm *make_comm(mv_call *call, mv_comm *parent, int flavor, mv_gate *gate) {
    mv_context *context = NULL;
    mv_plan *plan = mv_plan_new(call, parent, family_of(flavor));
    mv_plan_run(plan, find_context, (void *)&context);
    mv_add_exchange(plan, 2 * sizeof(int));
    if (mv_gate_launch(call, flavor == MPI_WIN_FLAVOR_SHARED ? NULL : gate, plan) != MPI_SUCCESS)
        return NULL;
    return mv_comm_new(context, 0, parent->rank, parent->errhandler);
}

/* A revocation of the parent may keep some member from coming this far. */
static bool meet(mv_call *call, mv_window *window, mv_comm *parent) {
    mv_reliance_begin(window->comm, parent);
    int error = mv_gate_launch(call, mv_window_gate(window, &window->creation),
                               mv_window_barrier(call, window, family_of(window->flavor)));
    mv_reliance_end(window->comm);
    if (error && exposed_by(window).base)
        MV_NOTIFY(concealed, exposed_by(window).base, (size_t)exposed_by(window).size);
    return error == MPI_SUCCESS;
}

static mv_window *join(mv_comm *comm, int flavor, mv_region memory, MPI_Aint unit, const mv_info *hints) {
    mv_context *context = comm->context;
    if (!context->window)
        context->window = mv_alloc_zeroed(offsetof(mv_common_window, parts[context->member_count]));
    mv_window *window = MV_NEW(mv_window);
    *window = (mv_window){
        .comm = comm, .common = context->window, .flavor = flavor, .model = MPI_WIN_UNIFIED, .unit = (int)unit};
    window->synchronised = mv_access_ticks;
    if (window->common->references++ == 0)
        window->common->founder = comm->rank;
    *mv_window_part(window, comm->rank) = (mv_part_of_window){.memory = memory, .unit = unit};
    if (mv_the_driver.ordering)
        mv_window_part(window, comm->rank)->joined = mv_the_driver.ordering->moment();
    mv_window_take_hints(window, hints);
    MV_NOTIFY(window_joined, window);
    mv_comm_set_handler(comm, &mv_unset_errhandler);
    return window;
}

mv_window *mv_window_new(mv_call *call, mv_comm *parent, int flavor, mv_region memory, MPI_Aint unit,
                         const mv_info *hints) {
    bool is_shared = flavor == MPI_WIN_FLAVOR_SHARED;
    if (is_shared)
        MV_NOTIFY(sharing, call, parent);
    mv_gate creation = {0};
    mv_comm *comm = make_comm(call, parent, flavor, &creation);
    if (!comm)
        return NULL;
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE)
        memory.base = malloc((size_t)memory.size + 1);
    mv_window *window = join(comm, flavor, memory, unit, hints);
    window->creation = creation;
    if (!is_shared)
        MV_NOTIFY(exposed, memory.base, (size_t)memory.size, NULL, 0);
    if (!meet(call, window, parent))
        return NULL;
    if (is_shared ? !share_memory(window) : flavor == MPI_WIN_FLAVOR_ALLOCATE && !memory.base) {
        mv_fail(call, MPI_ERR_NO_MEM, "there is no memory for a window of %ld bytes", memory.size);
        return NULL;
    }
    if (comm->rank == 0 || !is_shared)
        mv_the_driver.begin_sharing(window->common->shared_memory.base, (size_t)window->common->shared_memory.size);
    if (!is_shared)
        return window;
    const char *own = mv_window_part(window, comm->rank)->memory.base;
    MV_NOTIFY(exposed, exposed_by(window).base, (size_t)exposed_by(window).size, own ? own : exposed_by(window).base,
              (size_t)memory.size);
    return meet(call, window, parent) ? window : NULL;
}

/* The last member frees what all share, but for the locks: a message that gives one up may still be on its way. */
static void leave(const mv_window *window) {
    if (--window->common->references > 0)
        return;
    for (int rank = 0; rank < mv_window_size(window); rank++) {
        mv_free(mv_window_part(window, rank)->attached.items);
        mv_free(mv_window_part(window, rank)->until_wait.items);
        mv_free(mv_window_part(window, rank)->guests.items);
        mv_free(mv_window_part(window, rank)->claimants[0].items);
        mv_free(mv_window_part(window, rank)->claimants[1].items);
    }
    mv_the_driver.end_sharing(window->common->shared_memory.base, (size_t)window->common->shared_memory.size);
    free(window->common->shared_memory.base);
    mv_free(window->common);
}

/* Without locks, a member knows when the others are done with its part. All members must come to one answer, so only
 * the hints count that the window was made with. */
static bool is_freed_alone(const mv_window *window) {
    if (window->flavor == MPI_WIN_FLAVOR_SHARED || mv_window_part(window, window->comm->rank)->hints.calls > 1)
        return false;
    for (int rank = 0; rank < mv_window_size(window); rank++)
        if (!mv_window_part(window, rank)->hints.no_locks)
            return false;
    return mv_constructs_alone();
}

int mv_window_free(mv_call *call, mv_window *window) {
    mv_part_of_window *part = mv_window_part(window, window->comm->rank);
    mv_gate_pass(call, &window->creation);
    mv_gate_pass(call, &window->fence);
    mv_plan *plan = is_freed_alone(window) ? mv_plan_new(call, window->comm, MV_FN_WIN_FREE)
                                           : mv_window_barrier(call, window, MV_FN_WIN_FREE);
    if (mv_gate_launch(call, NULL, plan) != MPI_SUCCESS)
        return call->error;
    while (part->attached.count > 0)
        mv_window_detach(call, window, part->attached.items[0].base);
    MV_NOTIFY(concealed, exposed_by(window).base, (size_t)exposed_by(window).size);
    if (window->flavor == MPI_WIN_FLAVOR_ALLOCATE)
        free(part->memory.base);
    for (mv_link *link = window->targets.first, *next; link; link = next) {
        next = link->next;
        mv_free(MV_CONTAINER(link, mv_target, in_window)->writes.items);
        mv_free(MV_CONTAINER(link, mv_target, in_window)->deferred.items);
        mv_free(MV_CONTAINER(link, mv_target, in_window));
    }
    leave(window);
    mv_handles_remove(&call->rank->handles, &window->object);
    mv_map_clear(&window->by_rank);
    mv_comm_free(window->comm);
    mv_free(window->completions.items);
    mv_free(window->intruder);
    mv_free(window);
    return MPI_SUCCESS;
}

int mv_window_attach(mv_call *call, mv_window *window, mv_region memory) {
    mv_part_of_window *part = mv_window_part(window, window->comm->rank);
    for (const mv_region *each = part->attached.items; each < part->attached.items + part->attached.count; each++)
        if (memory.base < each->base + each->size && each->base < memory.base + memory.size)
            return mv_fail(call, MPI_ERR_RMA_ATTACH, "the memory overlaps some that is attached already");
    MV_PUSH(part->attached, memory);
    MV_NOTIFY(exposed, memory.base, (size_t)memory.size, NULL, 0);
    return MPI_SUCCESS;
}

int mv_window_detach(mv_call *call, mv_window *window, const void *base) {
    mv_part_of_window *part = mv_window_part(window, window->comm->rank);
    for (mv_region *each = part->attached.items; each < part->attached.items + part->attached.count; each++) {
        if (each->base == base) {
            mv_atomics_forget(window, *each);
            MV_NOTIFY(concealed, base, (size_t)each->size);
            *each = part->attached.items[--part->attached.count];
            return MPI_SUCCESS;
        }
    }
    return mv_fail(call, MPI_ERR_ARG, "base is not the start of memory that is attached");
}
