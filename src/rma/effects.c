#include "rma/effects.h"

#include "base/hash.h"
#include "mpi_model/call.h"
#include "mpi_model/driver.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"
#include "rma/atomicity.h"
#include "rma/postponed.h"
#include "rma/protocol.h"

#include <string.h>

typedef struct mv_effect {
    const mv_window *window;
    mv_rma rma;
    MPI_Count bytes; /* that are sent */
    char *sent, *compared, *found;
    mv_atomic_turn turn; /* without a queue if it takes none */
    mv_access *access;
    bool has_reached_target, has_changed;
} effect;

/* With the target's memory in place. */
static void apply(void *argument) {
    effect *job = argument;
    const mv_rma *rma = &job->rma;
    job->has_reached_target = true;
    if (job->found)
        mv_pack(&rma->remote, job->found);
    if (!job->sent || (job->compared && job->found && memcmp(job->found, job->compared, (size_t)job->bytes) != 0))
        return;
    if (rma->op && rma->op->object.handle != MPI_REPLACE) {
        char *combined = mv_copy(job->found, (size_t)job->bytes);
        mv_op_apply_builtin(rma->op->object.handle, rma->unit->number, job->sent, combined,
                            job->bytes / rma->unit->size);
        mv_free(job->sent);
        job->sent = combined;
    }
    job->has_changed = !job->turn.queue || !job->found || memcmp(job->found, job->sent, (size_t)job->bytes) != 0;
    mv_unpack(&rma->remote, job->sent, job->bytes);
}

static char *packed(const mv_data *data) {
    char *bytes = data->type ? mv_alloc((size_t)mv_data_bytes(data)) : NULL;
    if (bytes)
        mv_pack(data, bytes);
    return bytes;
}

static mv_atomic_turn turn_for(const effect *job) {
    const mv_rma *rma = &job->rma;
    uint64_t deed =
        mv_hash_word(mv_hash_word((uintptr_t)rma->remote.type, (uint64_t)rma->remote.count), (uintptr_t)rma->op);
    deed = mv_hash_bytes(mv_hash_word(deed, rma->fetched.type != NULL), job->sent, (size_t)job->bytes);
    mv_atomic_turn turn = {job->window,
                           rma->target,
                           rma->remote,
                           .fetches = rma->fetched.type != NULL,
                           .writes = job->sent != NULL,
                           .commutes = !rma->fetched.type && rma->op->object.handle != MPI_REPLACE,
                           .deed = job->compared ? mv_hash_bytes(deed, job->compared, (size_t)job->bytes) : deed};
    turn.atomicity = mv_atomicity_of(job->window, rma->target, &rma->remote, rma->unit, rma->op->object.handle);
    if (turn.fetches && rma->fetched.type == rma->remote.type && rma->fetched.count == rma->remote.count &&
        rma->remote.type->name)
        turn.result = rma->fetched.address;
    mv_atomic_find_queue(&turn);
    return turn;
}

static void note_access(effect *job) {
    if (!mv_the_driver.rma->orders_accesses)
        return;
    const mv_rma *rma = &job->rma;
    job->access = MV_NEW(mv_access);
    *job->access = (mv_access){.rank = mv_self->id,
                               .origin = mv_self->call->origin,
                               .writes = rma->sent.type != NULL,
                               .is_remote = true,
                               .unit = rma->unit,
                               .queue = job->turn.queue,
                               .commutes_as = rma->op && job->turn.commutes ? rma->op->object.handle : 0,
                               .atomicity = job->turn.atomicity,
                               .is_small = mv_data_bytes(&rma->remote) <= MV_LARGEST_FLAG};
    MV_NOTIFY(accessing, job->access, mv_window_rank(job->window, rma->target), &rma->remote);
}

static void change_target(effect *job) {
    const mv_rma *rma = &job->rma;
    mv_rank *target = mv_window_rank(job->window, rma->target);
    if (!job->access)
        note_access(job);
    mv_the_driver.visit(target, apply, job);
    if (!job->has_reached_target && target->dead)
        mv_unsupported(mv_self->call, "an operation on the window of a rank that has died");
    if (!job->has_reached_target)
        MV_NOTIFY(missed_target, mv_self->call, target);
    mv_self->changes++;
    if (job->turn.queue && !job->turn.is_peek)
        mv_atomic_end(&job->turn, job->access, job->has_changed, rma->fetched.type ? job->found : NULL);
    if (job->turn.queue)
        mv_the_driver.ordering->took_turn(&job->turn, job->access, job->has_changed, job->found);
    if (job->has_changed && (!job->turn.queue || mv_data_bytes(&rma->remote) > rma->unit->size))
        mv_atomics_note_writes(job->window, rma->target);
    if (job->has_changed)
        mv_the_driver.disturb(target);
}

static void carry_out(effect *job) {
    size_t remote_bytes = (size_t)mv_data_bytes(&job->rma.remote);
    bool owns_found = !job->found && job->rma.op;
    if (owns_found)
        job->found = mv_alloc(remote_bytes);
    const char *found_again = job->turn.queue ? mv_atomic_begin(&job->turn) : NULL;
    if (found_again && job->found) {
        memcpy(job->found, found_again, remote_bytes);
        job->access = mv_atomic_end_repeat(&job->turn);
    } else {
        change_target(job);
    }
    mv_free(owns_found ? job->found : NULL);
    mv_free(job->sent);
    mv_free(job->compared);
}

static void carry_out_postponed(mv_atomic_turn *turn) {
    effect *late = MV_CONTAINER(turn, effect, turn);
    carry_out(late);
    mv_datatype_release(late->rma.remote.type);
    mv_free(late);
}

mv_access *mv_effect_issue(const mv_window *window, const mv_rma *rma, char *found) {
    effect job = {
        window,        *rma, rma->sent.type ? mv_data_bytes(&rma->sent) : 0, packed(&rma->sent), packed(&rma->compared),
        .found = found};
    if (rma->op && mv_the_driver.rma->orders_accesses)
        job.turn = turn_for(&job);
    if (!job.turn.queue || !mv_postpones(&job.turn)) {
        carry_out(&job);
        return job.access;
    }
    note_access(&job);
    mv_self->changes++;
    mv_object_retain(&rma->remote.type->object);
    effect *late = mv_copy(&job, sizeof job);
    mv_postponed_add(&late->turn, job.access, carry_out_postponed);
    return job.access;
}

void mv_effects_complete(const mv_target *target, bool only_locally) {
    mv_postponed_complete(target, only_locally);
}
