#include "rma/lifetime.h"

#include "coll/construct.h"
#include "mpi_model/driver.h"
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

/* From the heap of whichever member comes first; every rank can reach it. */
static bool share_memory(const mv_window *window) {
    mv_region *whole = &window->common->shared_memory;
    if (whole->base)
        return true;
    whole->size = 0;
    for (int rank = 0; rank < mv_window_size(window); rank++)
        whole->size += mv_window_part(window, rank)->memory.size;
    whole->base = calloc(1, (size_t)whole->size + 1);
    for (MPI_Aint rank = 0, offset = 0; whole->base && rank < mv_window_size(window); rank++) {
        mv_region *memory = &mv_window_part(window, (int)rank)->memory;
        memory->base = whole->base + offset;
        offset += memory->size;
    }
    return whole->base != NULL;
}

static mv_region exposed_by(const mv_window *window) {
    return window->flavor == MPI_WIN_FLAVOR_SHARED ? window->common->shared_memory
                                                   : mv_window_part(window, window->comm->rank)->memory;
}

static mv_window *join(mv_comm *comm, int flavor, mv_region memory, MPI_Aint unit, const mv_info *hints) {
    mv_context *context = comm->context;
    if (!context->window)
        context->window = mv_alloc_zeroed(offsetof(mv_common_window, parts[context->member_count]));
    mv_window *window = MV_NEW(mv_window);
    *window = (mv_window){
        .comm = comm, .common = context->window, .flavor = flavor, .model = MPI_WIN_UNIFIED, .unit = (int)unit};
    window->common->references++;
    *mv_window_part(window, comm->rank) = (mv_part_of_window){.memory = memory, .unit = unit};
    mv_window_hints_take(&mv_window_part(window, comm->rank)->hints, hints, &mv_self->call->origin);
    MV_NOTIFY(window_joined, window);
    mv_comm_set_handler(comm, &mv_unset_errhandler);
    return window;
}

mv_window *mv_window_new(mv_call *call, mv_comm *parent, int flavor, mv_region memory, MPI_Aint unit,
                         const mv_info *hints) {
    bool is_shared = flavor == MPI_WIN_FLAVOR_SHARED;
    if (is_shared)
        MV_NOTIFY(sharing, call, parent);
    mv_comm *comm = mv_construct_split(call, parent, family_of(flavor), 0, 0);
    if (!comm)
        return NULL;
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE)
        memory.base = malloc((size_t)memory.size + 1);
    mv_window *window = join(comm, flavor, memory, unit, hints);
    if (!is_shared)
        MV_NOTIFY(exposed, memory.base, (size_t)memory.size, NULL, 0);
    if (mv_window_barrier(call, window, family_of(flavor)) != MPI_SUCCESS)
        return NULL;
    if (is_shared ? !share_memory(window) : flavor == MPI_WIN_FLAVOR_ALLOCATE && !memory.base) {
        mv_fail(call, MPI_ERR_NO_MEM, "there is no memory for a window of %ld bytes", memory.size);
        return NULL;
    }
    if (comm->rank == 0 || !is_shared)
        mv_the_driver.begin_sharing(window->common->shared_memory.base, (size_t)window->common->shared_memory.size);
    if (!is_shared)
        return window;
    MV_NOTIFY(exposed, exposed_by(window).base, (size_t)exposed_by(window).size,
              mv_window_part(window, comm->rank)->memory.base, (size_t)memory.size);
    return mv_window_barrier(call, window, family_of(flavor)) == MPI_SUCCESS ? window : NULL;
}

/* The last member frees what all share, but for the locks: a message that gives one up may still be on its way. */
static void leave(const mv_window *window) {
    if (--window->common->references > 0)
        return;
    for (int rank = 0; rank < mv_window_size(window); rank++) {
        mv_free(mv_window_part(window, rank)->attached.items);
        mv_free(mv_window_part(window, rank)->until_wait.items);
        mv_free(mv_window_part(window, rank)->guests.items);
    }
    mv_the_driver.end_sharing(window->common->shared_memory.base, (size_t)window->common->shared_memory.size);
    free(window->common->shared_memory.base);
    mv_free(window->common);
}

int mv_window_free(mv_call *call, mv_window *window) {
    mv_part_of_window *part = mv_window_part(window, window->comm->rank);
    if (mv_window_barrier(call, window, MV_FN_WIN_FREE) != MPI_SUCCESS)
        return call->error;
    while (part->attached.count > 0)
        mv_window_detach(call, window, part->attached.items[0].base);
    MV_NOTIFY(concealed, exposed_by(window).base, (size_t)exposed_by(window).size);
    if (window->flavor == MPI_WIN_FLAVOR_ALLOCATE)
        free(part->memory.base);
    for (mv_link *link = window->targets.first, *next; link; link = next) {
        next = link->next;
        mv_free(MV_CONTAINER(link, mv_target, in_window)->writes.items);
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
