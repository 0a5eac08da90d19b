#include "checker/threads/loops.h"

#include "base/hash.h"
#include "checker/explore/choices.h"
#include "checker/report/verdict.h"
#include "checker/settings.h"
#include "checker/spin/memory.h"
#include "checker/spin/polls.h"
#include "checker/state.h"
#include "checker/threads/conflicts.h"
#include "checker/threads/turns.h"
#include "host/mappings.h"
#include "host/threads/loops.h"
#include "runtime/ranks.h"

#include <math.h>

enum {
    TURNS_WITH_STATE = 16,
    LONGEST_SPELL = 1 << 16,
    /* With nothing else happening. */
    MOST_TURNS = 1 << 23,
    MOST_TURNS_IN_VAIN = 1 << 12,
    TURNS_OF_A_TIMEOUT = 32,
    TURNS_OF_A_STUCK_THREAD = 1 << 18,
};

static struct {
    long turns;
    int era;
} lull;

void mv_thread_loops_begin(void) {
    lull = (typeof(lull)){0};
}

static long resumptions_of_others(const mv_interleaver *thread) {
    return thread->team->resumptions - thread->resumptions;
}

static void forget_states(mv_idler *idler) {
    idler->turns = idler->next_pause = 0;
    mv_map_clear(&idler->states);
}

static void wake_idler(mv_thread *thread) {
    thread->interleaver->idler.is_endless = false;
    thread->call = NULL;
    mv_make_thread_runnable(thread);
}

void mv_note_unseen_order(mv_thread *other) {
    mv_thread_team *team = other->interleaver->team;
    int count = team->unseen.count;
    if (count > 0 && team->unseen.items[count - 2] == mv_own_thread() && team->unseen.items[count - 1] == other)
        return;
    MV_PUSH(team->unseen, mv_own_thread());
    MV_PUSH(team->unseen, other);
}

/* A thread that has left its loop follows the one that it was woken by, which had not got any further by then. */
void mv_thread_leaves_loop(bool may_have_stored) {
    mv_thread *self = mv_own_thread();
    mv_idler *idler = &self->interleaver->idler;
    if (idler->waker) {
        mv_follow_thread(idler->waker, idler->waking, NULL, idler->point);
        mv_note_unseen_order(idler->waker);
    }
    idler->waker = NULL;
    forget_states(idler);
    if (!may_have_stored)
        return;
    idler->resumptions_of_others = resumptions_of_others(self->interleaver);
    for (mv_thread *other = mv_first_of_team(self); other; other = other->sibling) {
        if (other->interleaver->idler.is_endless) {
            other->interleaver->idler.waker = self;
            other->interleaver->idler.waking = self->own_last;
            wake_idler(other);
        }
    }
}

static bool is_known(mv_map *states, uint64_t state) {
    bool was_known = mv_map_get(states, state) != NULL;
    mv_map_put(states, state, states);
    return was_known;
}

/* The rest may be large, and is only looked at once the frames have been the same. */
static bool repeats(mv_idler *idler) {
    const mv_thread *first = &mv_run.threads[mv_self->id];
    uint64_t frames = mv_hash_word(mv_thread_hash_frames(), first->clock_reads);
    return is_known(&idler->states, frames) && !mv_running->timers &&
           is_known(&idler->states, ~mv_threads_hash_memory(frames));
}

static void wait_for_change(mv_thread *self) {
    mv_idler *idler = &self->interleaver->idler;
    idler->is_endless = true;
    idler->waker = NULL;
    idler->point = self->own_points;
    self->call = mv_stay_new(MV_FOLLOWING, NULL);
    while (self->call)
        mv_host_yield();
    forget_states(idler);
}

void mv_thread_idles(mv_idleness idleness) {
    mv_thread *self = mv_own_thread();
    mv_idler *idler = &self->interleaver->idler;
    mv_pass_point();
    if (mv_follows_turns())
        return;
    idler->turns++;
    lull.turns += idleness == MV_SEEMS_STUCK ? TURNS_OF_A_STUCK_THREAD : 1;
    if (idleness == MV_IS_STUCK)
        mv_thread_hash_frames();
    if (idleness == MV_IS_STUCK || (idleness != MV_SEEMS_STUCK && idler->turns <= TURNS_WITH_STATE && repeats(idler))) {
        wait_for_change(self);
    } else if (idleness == MV_SEEMS_STUCK || idler->turns > MV_MAX(idler->next_pause, TURNS_WITH_STATE)) {
        idler->next_pause = idler->turns + MV_MIN(idler->turns, LONGEST_SPELL);
        idler->waker = NULL;
        mv_pause_thread(MV_IN_LONG_LOOP);
    }
}

static bool is_polling_in_vain(const mv_thread *thread) {
    const mv_call_record *call = thread->call;
    return call && (call->kind == MV_CYCLING || call->kind == MV_CAPPED) && !call->is_asleep && !call->must_miss;
}

static bool may_notice(const mv_thread *thread) {
    const mv_interleaver *self = thread->interleaver;
    bool has_news = self->idler.resumptions_of_others != resumptions_of_others(self) || mv_is_sharing();
    return has_news && (self->idler.is_endless || is_polling_in_vain(thread));
}

static void hash_memory(void *hash) {
    *(uint64_t *)hash = mv_threads_hash_memory(mv_self->changes) | 1;
}

static bool notice_changes(mv_thread *first) {
    uint64_t memory = 0;
    bool has_woken = false;
    for (mv_thread *each = first; each; each = each->sibling) {
        if (!may_notice(each))
            continue;
        if (!memory)
            mv_rank_visit(first->interleaver->thread->rank, hash_memory, &memory);
        each->interleaver->idler.resumptions_of_others = resumptions_of_others(each->interleaver);
        if (is_known(&each->interleaver->idler.memories, memory))
            continue;
        if (each->interleaver->idler.is_endless)
            wake_idler(each);
        else
            mv_poll_break_loop(each);
        has_woken = true;
    }
    return has_woken;
}

bool mv_notice_changes_by_threads(void) {
    bool has_woken = false;
    for (mv_thread *first = mv_run.threads; first < mv_run.threads + mv_world.setup.size; first++)
        if (first->interleaver && !first->ended)
            has_woken |= notice_changes(first);
    return has_woken;
}

static bool may_time_out(const mv_thread *thread) {
    const mv_interleaver *self = thread->interleaver;
    return self && self->is_blocked && thread->call && isfinite(self->timeout);
}

static bool is_in_long_loop(const mv_thread *thread) {
    return thread->interleaver && (thread->interleaver->pause == MV_IN_LONG_LOOP || may_time_out(thread));
}

static bool has_hope(void) {
    mv_memory_update_era();
    if (lull.era != mv_run.era)
        lull = (typeof(lull)){.era = mv_run.era};
    return lull.turns < MOST_TURNS_IN_VAIN ||
           (lull.turns < MOST_TURNS && !mv_run_has_failed() && !mv_choices_starved());
}

bool mv_resume_thread_loops(bool others_go_on) {
    mv_thread *due = NULL;
    bool has_resumed = false;
    if (!mv_run.has_threads || !has_hope())
        return false;
    MV_EACH_THREAD (thread) {
        if (thread->interleaver && thread->interleaver->pause == MV_IN_LONG_LOOP) {
            mv_unpause_thread(thread);
            has_resumed = true;
        } else if (may_time_out(thread) && (!due || thread->interleaver->deadline < due->interleaver->deadline)) {
            due = thread;
        }
    }
    bool is_patient = lull.turns < MOST_TURNS / 2 && (has_resumed || others_go_on);
    if (!due || (is_patient && due->interleaver->timeout > MV_LONGEST_SHORT_TIMEOUT))
        return has_resumed;
    lull.turns += TURNS_OF_A_TIMEOUT;
    due->call = NULL;
    mv_make_thread_runnable(due);
    return true;
}

bool mv_report_long_loop_of_thread(void) {
    MV_EACH_THREAD (thread) {
        if (!is_in_long_loop(thread) || mv_run_has_failed())
            continue;
        mv_finding *finding =
            mv_finding_new(MV_UNSUPPORTED, "mpiverse cannot tell whether thread %d of rank %d ever leaves its loop",
                           mv_number_of_thread(thread), mv_rank_of_thread(thread));
        mv_deadlock_add_thread(finding, thread->interleaver->thread, "in a loop", true);
        MV_EACH_THREAD (other)
            if (other->call && other->call->wait_count > 0)
                mv_finding_at(finding, other->call->rank, "is blocked in", &other->call->waits[0]->origin)->aside =
                    true;
        mv_finding_note(finding,
                        "nothing else can happen, so this is a deadlock unless the loop ends by itself; but it "
                        "keeps changing its state or reading a clock");
        mv_verdict_report(finding);
        mv_search->stopped_by = mv_search->stopped_by ? mv_search->stopped_by : "length";
        return true;
    }
    return false;
}
