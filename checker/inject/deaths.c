#include "checker/inject/deaths.h"

#include "base/hash.h"
#include "checker/report/output.h"
#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "checker/spin/memory.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "host/host.h"
#include "mpi_model/call.h"
#include "mpi_model/failure.h"
#include "mpi_model/finding.h"
#include "rma/window.h"

static void plan(int rank, int point) {
    mv_run.victim_count++;
    mv_run.threads[rank].is_victim = true;
    mv_run.threads[rank].last_point = point;
}

void mv_deaths_choose_for(int rank) {
    int points = mv_search->totals.most_points;
    mv_decision made = {0, MV_NO_NODE};
    if (mv_run.victim_count < mv_settings.failed_ranks) {
        int odds = points > 0 ? MV_MAX(mv_world.setup.size / mv_settings.failed_ranks, 2) : 0;
        made = mv_choose((mv_choice){MV_CHOICE_INJECTION, MV_MAX(points, 1), odds, .signature = (uint64_t)rank});
    }
    mv_run.threads[rank].death_node = made.node;
    if (made.branch || (mv_settings.replays && mv_schedule_has_victim(rank)))
        plan(rank, made.branch - 1);
}

/* The last rank's choice is the first to be changed, which is as well, since rank 0 is often special. */
void mv_deaths_begin(void) {
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        mv_deaths_choose_for(rank);
}

static bool is_last_point(mv_thread *thread, const mv_context *context) {
    if (mv_settings.replays)
        return thread->is_victim && mv_schedule_says_die(mv_self->id);
    uint64_t trail = mv_hash_word(mv_pair_key(thread->ops, thread->deeds), (uintptr_t)context);
    trail = mv_hash_word(trail, mv_output_kept(mv_self->id));

    if (trail == thread->trail)
        return false;
    thread->trail = trail;
    return thread->points++ == thread->last_point && thread->is_victim;
}

void mv_deaths_at_point(mv_context *context) {
    mv_thread *thread = &mv_run.threads[mv_self->id];
    if (!(mv_settings.failed_ranks || mv_run.victim_count) || !is_last_point(thread, context))
        return;
    thread->is_dying = true;
    MV_PUSH(mv_run.deaths, (mv_death){mv_self->id, mv_trace_step(mv_self->id), context, mv_self->call->origin});
    mv_host_yield();
}

static bool is_spared(int rank) {
    return mv_run.threads[rank].is_dying || mv_run.threads[rank].ended || mv_rank_has_left_mpi(&mv_world.ranks[rank]);
}

/* The members of the communicator need such a handler on it, and the other ranks on any. */
static bool survivors_are_tolerant(mv_context *context) {
    for (int member = 0; member < context->member_count; member++)
        if (!context->tolerant[member] && !is_spared(mv_context_process(context, member)))
            return false;
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        if (mv_world.ranks[rank].tolerant_comms == 0 && !is_spared(rank) && !mv_context_has_process(context, rank))
            return false;
    return true;
}

static const mv_target *guest_in_the_way(const mv_window *window, const mv_death *death) {
    const mv_part_of_window *part = mv_window_part(window, window->comm->rank);
    bool is_whole = window->common->references == mv_window_size(window); /* no member has freed it */
    for (int i = 0; is_whole && i < part->guests.count; i++)
        if (part->guests.items[i]->lock_type || !mv_memory_precedes(part->guests.items[i]->latest.moment, death->event))
            return part->guests.items[i];
    return NULL;
}

/* Such an operation has succeeded here, but a library could fail it, or the flush that completes it. */
static void report_passive_access(const mv_death *death) {
    const mv_handles *handles = &mv_world.ranks[death->rank].handles;
    for (uint32_t i = 0; i < handles->capacity; i++) {
        bool is_window = handles->slots[i] && mv_handle_kind(handles->slots[i]->handle) == MV_KIND_WINDOW;
        const mv_target *guest = is_window ? guest_in_the_way((const mv_window *)handles->slots[i], death) : NULL;
        if (!guest)
            continue;
        mv_finding *finding = mv_finding_new(
            MV_UNSUPPORTED, "mpiverse does not model a death of rank %d while its window is accessed under a lock",
            death->rank);
        mv_finding_at(finding, guest->latest.by->id, "calls", &guest->latest.origin);
        mv_finding_at(finding, death->rank, "dies in", &death->call)->aside = true;
        mv_finding_report(finding);
    }
}

bool mv_deaths_strike(void) {
    for (const mv_death *death = mv_run.deaths.items; death < mv_run.deaths.items + mv_run.deaths.count; death++) {
        if (!mv_world.ranks[death->rank].dead && (mv_settings.replays || survivors_are_tolerant(death->context))) {
            mv_run.threads[death->rank].ended = true;
            mv_search->totals.injected |= MV_HAS_KILLED;
            report_passive_access(death);
            mv_rank_die(&mv_world.ranks[death->rank]);
            return true;
        }
    }
    return false;
}

static bool never_tolerates(int rank) {
    return !mv_world.ranks[rank].has_tolerated && !mv_run.threads[rank].is_victim;
}

void mv_find_points_to_die(void) {
    int intolerant = 0;
    if (mv_run.victim_count >= mv_settings.failed_ranks)
        return;
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        intolerant += never_tolerates(rank);
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        const mv_thread *thread = &mv_run.threads[rank];
        mv_search->totals.injected |= thread->points > 0 ? MV_HAS_COMMUNICATED : 0;
        if (thread->is_victim || intolerant != never_tolerates(rank))
            continue;
        mv_add_backtrack_points(thread->death_node, thread->points);
        mv_search->totals.most_points = MV_MAX(mv_search->totals.most_points, thread->points);
    }
}
