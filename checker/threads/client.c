#include "checker/threads/client.h"

#include "checker/explore/choices.h"
#include "checker/explore/start_up.h"
#include "checker/local/attempt.h"
#include "checker/spin/memory.h"
#include "checker/spin/polls.h"
#include "checker/state.h"
#include "checker/threads/conflicts.h"
#include "checker/threads/freedoms.h"
#include "checker/threads/loops.h"
#include "checker/threads/turns.h"
#include "host/scripts/python_frames.h"
#include "runtime/thread_levels.h"

#include <math.h>

/* Of a thread between two calls of MPI. Any more are likely those of a loop. */
enum { MOST_SYNCS_TO_CHOOSE = 16 };

/* The fewest that make a team. */
int mv_processors_of_rank(int rank) {
    (void)rank;
    return 2;
}

static void add_interleaver(mv_thread *thread, mv_host_thread *host, mv_thread_team *team) {
    thread->interleaver = MV_NEW(mv_interleaver);
    thread->interleaver->thread = mv_rank_thread_new(host, thread);
    thread->interleaver->team = team;
}

static void begin_team(mv_host_thread *host) {
    mv_thread *first = &mv_run.threads[mv_self->id];
    if (mv_the_attempt) {
        mv_attempt_fail("the program starts a thread", false);
        mv_host_halt();
    }
    mv_start_up_wait();
    mv_run.has_threads = true;
    first->own_last = first->last;
    first->current = first;
    add_interleaver(first, host, mv_thread_team_new());
    first->interleaver->calls_mpi = mv_self->last.function != MV_FN_NONE;
}

static void created(mv_host_thread *host) {
    if (host->number == 0) {
        begin_team(host);
        return;
    }
    if (host->number >= MV_MOST_THREADS - 1 || mv_self->id >= MV_MOST_RANKS_WITH_THREADS)
        mv_process_refuse("so many threads in a search");
    mv_thread *creator = mv_own_thread(), *thread = MV_NEW(mv_thread), *last = creator;
    thread->name = mv_thread_name(mv_self->id, host->number);
    thread->first = thread->own_last = mv_event_new();
    mv_event_add_cause(creator->own_last);
    add_interleaver(thread, host, creator->interleaver->team);
    while (last->sibling)
        last = last->sibling;
    last->sibling = thread;
    MV_PUSH(mv_run.further_threads, thread);
    mv_make_thread_runnable(thread);
}

/* The loads and stores of a further thread are not watched before its first call. */
static void note_windows(void) {
    if (mv_own_thread()->name && mv_self->exposed.count > 0)
        mv_memory_leaves_unwatched();
}

/* Python's global lock decides which thread comes first, and is not explored. */
static void began(void) {
    if (mv_python)
        mv_note_unseen_order(mv_first_of_team(mv_own_thread()));
    else
        mv_search->totals.bounds |= MV_BOUND_RACES;
    mv_await_turn();
    mv_hold_if_late();
    note_windows();
}

static void ending(void) {
    mv_thread_leaves_loop(true);
}

static void ended(void) {
    mv_thread *self = mv_own_thread(), *before = mv_first_of_team(self);
    mv_pass_point();
    while (before->sibling != self)
        before = before->sibling;
    before->sibling = self->sibling;
    self->ended = true;
}

void mv_end_threads(mv_thread *first) {
    for (mv_thread *each = first; each; each = each->sibling) {
        mv_run.is_void |= each->call && each->call->is_asleep;
        each->call = NULL;
        each->interleaver->pause = MV_NOT_PAUSED;
        each->interleaver->idler.is_endless = false;
    }
}

static void do_nothing(void) {
}

static mv_envelope pattern_of(mv_sync_use use) {
    return use == MV_SYNC_TAKE     ? (mv_envelope){MPI_ANY_SOURCE, 0}
           : use == MV_SYNC_UNLOCK ? (mv_envelope){mv_self->thread, MV_TAG_OF_RELEASE}
                                   : MV_WITH_ALL;
}

static mv_step *new_step(mv_sync *sync, mv_sync_use use, const mv_lock_kind *kind) {
    mv_interleaver *self = mv_own_thread()->interleaver;
    mv_subject *subject = sync->note;
    if (!subject) {
        subject = sync->note = mv_subject_of(MV_OF_DATA, (uintptr_t)sync);
        subject->history.was_free = kind && kind->is_free(sync->address);
    }
    mv_step *step = mv_step_new(subject, pattern_of(use));
    step->is_choice = !sync->is_of_interpreter && self->syncs < MOST_SYNCS_TO_CHOOSE && mv_rank_is_in_mpi(mv_self) &&
                      mv_thread_level_of(mv_self) >= MPI_THREAD_SERIALIZED;
    step->takes_lock = use == MV_SYNC_TAKE;
    step->site = sync->site ? sync->site : sync;
    step->purpose = kind ? kind->purpose : "for its turn";
    return step;
}

/* A thread that finds a lock taken comes here again, for the same step. */
static void arrive(mv_sync *sync, mv_sync_use use, const mv_lock_kind *kind) {
    mv_interleaver *self = mv_own_thread()->interleaver;
    if (kind)
        mv_alternate_at_lock();
    if (!self->attempt || self->attempt->subject != sync->note || use != MV_SYNC_TAKE)
        self->attempt = new_step(sync, use, kind);
    mv_pass_point();
    do
        mv_step_arrive(self->attempt);
    while ((!kind || use != MV_SYNC_TAKE || kind->is_free(sync->address)) && !mv_step_is_due(self->attempt));
}

static void note_change(mv_lock_history *history, mv_lock_change change) {
    if (history->changes.count > 0 && history->changes.items[history->changes.count - 1].event == change.event)
        history->changes.count--;
    MV_PUSH(history->changes, change);
}

static void used(mv_sync *sync, mv_sync_use use, bool is_held, bool is_free) {
    mv_interleaver *self = mv_own_thread()->interleaver;
    mv_step *step = self->attempt;
    if (!step) { /* a wait for a condition leaves its mutex at once */
        step = new_step(sync, use, NULL);
        step->is_choice = false;
    }
    mv_subject *subject = step->subject;
    self->attempt = NULL;
    self->syncs++;
    mv_step_finish(step);
    note_change(&subject->history, (mv_lock_change){step->event, is_free});
    if (is_held)
        MV_PUSH(self->held, subject);
    for (int i = self->held.count - 1; use == MV_SYNC_UNLOCK && i >= 0; i--)
        if (self->held.items[i] == subject)
            self->held.items[i] = self->held.items[--self->held.count];
}

static void wait_to_be_woken(mv_thread *self, double seconds) {
    const mv_host_thread *host = mv_thread_self();
    self->interleaver->timeout = seconds;
    self->interleaver->deadline = mv_run.threads[mv_self->id].clock + seconds;
    self->call = mv_stay_new(MV_FOLLOWING, host->purpose);
    mv_call_record *stay = self->call;
    while (self->call)
        mv_host_yield();
    mv_free(stay);
    mv_hold_if_late();
}

/* A thread of Python's does that when its wait times out. A holder that is late would otherwise keep the lock. */
static bool asks_for_global_lock(mv_interleaver *self) {
    self->has_asked = self->team->are_late && !self->has_asked;
    return self->has_asked;
}

/* A lock has its own record of whom its next holder follows. */
static void block(double seconds, bool for_lock) {
    mv_thread *thread = mv_own_thread();
    mv_interleaver *self = thread->interleaver;
    const mv_host_thread *host = mv_thread_self();
    bool may_be_lock = host->awaited->may_be_lock;
    bool is_global_lock = host->awaited->is_of_interpreter && host->awaited->is_internal;
    bool times_out = is_global_lock ? !isinf(seconds) && asks_for_global_lock(self) : mv_times_out_early(seconds);
    if (isinf(seconds) && !for_lock)
        mv_thread_leaves_loop(true);
    self->is_blocked = true;
    self->waker = NULL;
    mv_pass_point();
    if (host->awaited && !times_out && (isinf(seconds) || !mv_follows_turns()))
        wait_to_be_woken(thread, seconds);
    self->is_blocked = false;
    if (host->awaited) {
        self->attempt = NULL;
        mv_logical_sleep(seconds);
    } else if (self->waker && !for_lock && !is_global_lock) {
        mv_follow_thread(self->waker, self->waking, host->purpose, thread->own_points);
        if (may_be_lock)
            mv_note_unseen_order(self->waker);
    }
    self->waker = NULL;
    note_windows();
}

static void wake(mv_host_thread *host) {
    mv_thread *thread = mv_thread_of_host(host);
    mv_interleaver *sleeper = thread->interleaver;
    if (!sleeper->is_blocked)
        return;
    sleeper->waker = mv_own_thread();
    sleeper->waking = mv_own_thread()->own_last;
    if (thread->call) {
        thread->call = NULL;
        mv_make_thread_runnable(thread);
    }
}

/* It would have had to wait at its next point. */
static void follow(mv_host_thread *host) {
    const mv_thread *other = mv_thread_of_host(host);
    mv_follow_thread(other, other->own_last, mv_thread_self()->purpose, mv_own_thread()->own_points + 1);
}

static void give_way(bool must) {
    const mv_thread *self = mv_own_thread();
    bool are_late = self->interleaver->team->are_late;
    mv_pass_point();
    if (must || (are_late ? self->name != 0 : self->name == 0))
        mv_let_team_run();
    if (!must || mv_python) /* there it may have handed the global lock on */
        mv_hold_if_late();
}

void mv_checker_threads_begin(void) {
    static const mv_thread_client client = {.created = created,
                                            .began = began,
                                            .ending = ending,
                                            .ended = ended,
                                            .catch_up = do_nothing,
                                            .arrive = arrive,
                                            .used = used,
                                            .block = block,
                                            .wake = wake,
                                            .follow = follow,
                                            .give_way = give_way,
                                            .idle = mv_thread_idles,
                                            .has_whim = mv_has_whim};
    mv_the_thread_client = &client;
    mv_conflicts_begin();
    mv_thread_loops_begin();
    mv_freedoms_of_threads_begin();
}
