#include "checker/threads/calls.h"

#include "base/hash.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "checker/strategy/strategies.h"
#include "checker/threads/conflicts.h"
#include "checker/threads/loops.h"
#include "checker/threads/probes.h"
#include "checker/threads/turns.h"
#include "checker/windows/shortcuts.h"
#include "host/scripts/python_frames.h"
#include "host/threads/idling.h"
#include "runtime/thread_levels.h"

#include <string.h>

/* Below that level only one thread can call MPI. */
static bool may_have_rivals(void) {
    return mv_has_threads() && mv_self->call && mv_thread_level_of(mv_self) >= MPI_THREAD_SERIALIZED;
}

static void make_step(mv_step *step) {
    mv_pass_point();
    if (step->subject->kind != MV_OF_DATA && mv_has_rival(step))
        mv_held_locks_decide();
    mv_make_step(step);
}

/* Calls may meet each other at the highest level, but never MPI_Finalize. */
static void order_among_all_calls(const mv_call *call) {
    bool finalizes = call->origin.function == MV_FN_FINALIZE;
    bool is_alone = finalizes || mv_thread_level_of(mv_self) == MPI_THREAD_SERIALIZED;
    if (!is_alone && (mv_self->thread == mv_self->main_thread || mv_functions[call->origin.function].query ||
                      mv_own_thread()->interleaver->is_polling))
        return;
    mv_step *step =
        mv_step_new(mv_subject_of(MV_OF_RULE, 0), is_alone ? MV_WITH_ALL : (mv_envelope){mv_self->thread, 0});
    mv_pass_point();
    mv_make_step(step);
}

/* All files are one subject, since two handles may lead to the same bytes. */
static void order_on_windows_and_files(const mv_call *call) {
    const mv_signature_of_call *signature = &mv_functions[call->origin.function];
    if (strncmp(signature->name, "MPI_File_", strlen("MPI_File_")) == 0)
        make_step(mv_step_new(mv_subject_of(MV_OF_DATA, MV_KIND_FILE), MV_WITH_ALL));
    for (int i = 0; i < signature->argument_count; i++) {
        int handle = (int)call->origin.arguments[i];
        if (signature->arguments[i].show == MV_SHOW_HANDLE && mv_handle_is_created(handle) &&
            mv_handle_kind(handle) == MV_KIND_WINDOW)
            make_step(mv_step_new(mv_subject_of(MV_OF_DATA, (uint32_t)handle), MV_WITH_ALL));
    }
}

static void note_first_call_of_thread(const mv_call *call) {
    mv_run.has_calls_of_threads = true;
    if (mv_settings.failed_ranks > 0)
        mv_unsupported(call, "the death of a rank in which several threads call MPI");
}

static bool is_another_on_its_way(const mv_thread *self) {
    const mv_thread *other = mv_first_of_team(self);
    while (other && (!other->runnable || other->interleaver->is_at_call))
        other = other->sibling;
    return other;
}

/* The order of Python's locks is no choice, and it would hide the races of calls that come after them. */
static void let_others_catch_up(mv_thread *self) {
    enum { MOST_ROUNDS = 32 };
    int rounds = mv_python ? MOST_ROUNDS : 1;
    self->interleaver->is_at_call = true;
    do
        mv_let_team_run();
    while (--rounds > 0 && is_another_on_its_way(self));
    self->interleaver->is_at_call = false;
}

static void begin_call(const mv_call *call) {
    mv_thread *thread = mv_own_thread();
    mv_interleaver *self = thread->interleaver;
    bool polls = mv_functions[call->origin.function].poll;
    self->is_polling = polls && self->has_missed;
    self->calls_mpi = true;
    if (thread->name && !mv_run.has_calls_of_threads)
        note_first_call_of_thread(call);
    if (thread->name && mv_self->exposed.count > 0)
        mv_leave_shortcuts();
    if (!polls)
        self->probes.count = self->syncs = 0;
    self->has_missed = polls;
    mv_thread_leaves_loop(!self->is_polling);
    mv_pass_point();
    if (!self->is_polling && !self->team->are_late &&
        mv_choose((mv_choice){.kind = MV_CHOICE_ORDER, .alternatives = 2}).branch == 0)
        let_others_catch_up(thread);
}

void mv_order_call(mv_call *call) {
    if (!mv_has_threads())
        return;
    bool is_query = mv_functions[call->origin.function].query;
    mv_check_thread_level(call, true);
    if (is_query)
        mv_thread_step();
    else
        begin_call(call);
    if (!may_have_rivals() || mv_is_for_any_thread(call->origin.function))
        return;
    mv_own_thread()->interleaver->calls_mpi = true;
    order_among_all_calls(call);
    if (!is_query && !mv_own_thread()->interleaver->is_polling)
        order_on_windows_and_files(call);
}

void mv_order_collective(mv_call *call, const mv_comm *comm) {
    if (!may_have_rivals())
        return;
    mv_check_collective_order(call, comm, true);
    make_step(mv_step_new(mv_subject_of(MV_OF_RULE, (uintptr_t)comm), MV_WITH_ALL));
}

void mv_order_send(const mv_message *message) {
    if (!may_have_rivals() || message->sender != mv_self || message->inbox->lane != MV_LANE_USER)
        return;
    mv_subject *stream =
        mv_subject_of(MV_OF_SENDS, mv_hash_word((uintptr_t)message->inbox, (uint64_t)message->envelope.source));
    stream->inbox = message->inbox;
    make_step(mv_step_new(stream, message->envelope));
}

void mv_order_receive(const mv_receive *receive) {
    if (may_have_rivals() && receive->operation.rank == mv_self && receive->inbox->lane == MV_LANE_USER &&
        !receive->message)
        make_step(mv_step_new(mv_subject_of(MV_OF_RECEIVES, (uintptr_t)receive->inbox), receive->pattern));
}

/* -1 unless it has been probing for that, and has found nothing so far. */
static int index_of_probe(const mv_inbox *inbox, mv_envelope pattern) {
    const mv_interleaver *self = mv_own_thread()->interleaver;
    const mv_subject *subject = mv_subject_of(MV_OF_RECEIVES, (uintptr_t)inbox);
    int i = self->probes.count - 1;
    while (i >= 0 && (self->probes.items[i]->subject != subject ||
                      mv_pattern_key(self->probes.items[i]->pattern) != mv_pattern_key(pattern)))
        i--;
    return i;
}

void mv_order_wait(const mv_wait *wait) {
    if (!mv_has_threads())
        return;
    mv_interleaver *self = mv_own_thread()->interleaver;
    if (wait->rule == MV_PROBE && may_have_rivals() && index_of_probe(wait->inbox, wait->pattern) < 0) {
        mv_step *step = mv_step_new(mv_subject_of(MV_OF_RECEIVES, (uintptr_t)wait->inbox), wait->pattern);
        make_step(step);
        MV_PUSH(self->probes, step);
    }
    if (!wait->may_miss)
        mv_held_locks_decide();
    mv_pass_point();
    mv_thread_self()->live = mv_entry_registers.stack_pointer;
}

void mv_order_answer(const mv_wait_record *answer) {
    mv_interleaver *self = mv_own_thread()->interleaver;
    int index = answer->found && mv_has_threads() ? index_of_probe(answer->mailbox->inbox, answer->pattern) : -1;
    self->has_missed = false;
    if (self->waker)
        mv_follow_thread(self->waker, self->waking, "for another thread to complete a request",
                         mv_own_thread()->own_points);
    self->waker = NULL;
    if (index < 0)
        return;
    const mv_step *asking = self->probes.items[index];
    self->probes.items[index] = self->probes.items[--self->probes.count];
    mv_step *step = mv_step_new(asking->subject, asking->pattern);
    step->node = asking->node;
    step->is_sighting = true;
    mv_step_finish(step);
    mv_probes_note_sighting(answer);
}

/* A generalized request has no record, and another thread may have completed it. */
static void update_local_entries(mv_thread *thread, const mv_wait *live) {
    mv_wait_record *wait = thread->call->waits[0];
    for (int i = 0; i < wait->count; i++) {
        mv_entry *entry = &wait->entries[i];
        if (entry->op || entry->done_locally || !mv_operation_done(live->operations[i]))
            continue;
        entry->done_locally = true;
        if (mv_self && mv_self == live->rank && mv_own_thread() != thread) {
            thread->interleaver->waker = mv_own_thread();
            thread->interleaver->waking = mv_own_thread()->own_last;
        }
    }
}

/* A probe looks again by itself, so that no other thread can take the message between that and its return. */
bool mv_thread_may_go_on(mv_thread *thread, bool (*is_certain)(mv_call_record *call, const mv_wait *wait)) {
    const mv_wait *wait = mv_wait_of_thread(thread->interleaver->thread);
    if (thread->call->wait_count != 1 || thread->runnable)
        return false;
    if (wait->rule == MV_PROBE)
        return wait->pattern.source != MPI_ANY_SOURCE && mv_inbox_oldest(wait->inbox, wait->pattern);
    update_local_entries(thread, wait);
    return is_certain(thread->call, wait);
}
