#include "checker/threads/conflicts.h"

#include "base/hash.h"
#include "checker/explore/choices.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "checker/worker/limits.h"
#include "host/scripts/python_frames.h"

#include <limits.h>

/* In a key, it stands for whatever the pattern has. */
enum { WHATEVER = INT_MIN };

typedef MV_ARRAY(mv_step *) step_list;

typedef struct race {
    const mv_step *earlier;
    const mv_thread *rival;
    bool needs_any_tag, is_beyond; /* the latter: one of the two is no choice */
} race;

static struct {
    mv_map subjects;
    MV_ARRAY(race) races;
    step_list found;
    MV_ARRAY(int) causes;
    int reversals;
} conflicts;

void mv_conflicts_begin(void) {
    conflicts = (typeof(conflicts)){0};
}

mv_subject *mv_subject_of(mv_subject_kind kind, uint64_t key) {
    key = mv_hash_word(mv_pair_key(mv_self->id, kind), key);
    mv_subject *subject = mv_map_get(&conflicts.subjects, key);
    if (!subject) {
        subject = mv_copy(&(mv_subject){.kind = kind}, sizeof *subject);
        mv_map_put(&conflicts.subjects, key, subject);
    }
    return subject;
}

mv_step *mv_step_new(mv_subject *subject, mv_envelope pattern) {
    return mv_copy(&(mv_step){subject, pattern, mv_own_thread(), true, .node = MV_NO_NODE}, sizeof(mv_step));
}

static bool overlap(mv_envelope a, mv_envelope b) {
    return (a.source == b.source || a.source == MPI_ANY_SOURCE || b.source == MPI_ANY_SOURCE) &&
           (a.tag == b.tag || a.tag == MPI_ANY_TAG || b.tag == MPI_ANY_TAG);
}

/* In the place of an earlier one of its thread. */
static void put_in_list(step_list *list, mv_step *step) {
    int i = 0;
    while (i < list->count && list->items[i]->thread != step->thread)
        i++;
    if (i == list->count)
        MV_PUSH(*list, step);
    step->lists += list != &conflicts.found;
    mv_step *old = list->items[i];
    if (old->event <= step->event)
        list->items[i] = step;
    if (list != &conflicts.found && old != step && --old->lists == 0 && !old->is_choice && !old->is_mentioned)
        mv_free(old);
}

static void file(mv_step *step) {
    for (int i = 0; i < MV_PATTERN_CLASSES; i++) {
        uint64_t key = mv_pair_key(i & 1 ? WHATEVER : step->pattern.source, i & 2 ? WHATEVER : step->pattern.tag);
        step_list *list = mv_map_get(&step->subject->latest, key);
        if (!list)
            mv_map_put(&step->subject->latest, key, list = MV_NEW(step_list));
        put_in_list(list, step);
    }
}

/* The latest step of each other thread that overlaps the pattern. They last until the next call. */
static const step_list *find_latest(const mv_subject *subject, mv_envelope pattern) {
    bool any_source = pattern.source == MPI_ANY_SOURCE, any_tag = pattern.tag == MPI_ANY_TAG;
    conflicts.found.count = 0;
    for (int i = 0; i < MV_PATTERN_CLASSES; i++) {
        if ((any_source && i & 1) || (any_tag && i & 2))
            continue;
        int source = any_source ? WHATEVER : i & 1 ? MPI_ANY_SOURCE : pattern.source;
        int tag = any_tag ? WHATEVER : i & 2 ? MPI_ANY_TAG : pattern.tag;
        const step_list *list = mv_map_get(&subject->latest, mv_pair_key(source, tag));
        for (int k = 0; list && k < list->count; k++)
            if (list->items[k]->thread != mv_own_thread())
                put_in_list(&conflicts.found, list->items[k]);
    }
    return &conflicts.found;
}

static bool is_known(const mv_thread *other, int event) {
    return (intptr_t)mv_map_get(&mv_own_thread()->interleaver->known, (uint64_t)mv_name_of_thread(other)) > event;
}

static void learn(const mv_thread *other, int event) {
    mv_map_put(&mv_own_thread()->interleaver->known, (uint64_t)mv_name_of_thread(other), (void *)(intptr_t)(event + 1));
}

static void add_race(mv_step *earlier, const mv_step *later, bool needs_any_tag) {
    bool is_beyond = !earlier->is_choice || !later->is_choice;
    earlier->is_mentioned = true;
    MV_PUSH(conflicts.races, (race){earlier, later->thread, needs_any_tag, is_beyond});
    *(needs_any_tag || is_beyond ? &earlier->lesser_rival : &earlier->rival) = later->thread;
}

/* The order in which a thread that has slept comes before the only one that has woken it is the branch before. */
static void note_races(const mv_step *step, mv_envelope pattern) {
    const step_list *latest = find_latest(step->subject, pattern);
    for (int i = 0; i < latest->count; i++) {
        mv_step *earlier = latest->items[i];
        bool needs_any_tag = !overlap(earlier->pattern, step->pattern);
        if ((step->wakers == 1 && earlier == step->waker) || earlier->rival == step->thread ||
            (earlier->lesser_rival == step->thread && (needs_any_tag || !step->is_choice)) ||
            is_known(earlier->thread, earlier->event))
            continue;
        if (mv_event_leads_to(earlier->event, step->thread->own_last))
            learn(earlier->thread, earlier->event);
        else
            add_race(earlier, step, needs_any_tag);
    }
}

void mv_held_locks_decide(void) {
    const mv_interleaver *self = mv_own_thread()->interleaver;
    for (int i = 0; i < self->held.count; i++)
        self->held.items[i]->decides = true;
}

static mv_envelope widest_pattern(const mv_step *step) {
    return step->subject->kind == MV_OF_SENDS ? MV_WITH_ALL : step->pattern;
}

bool mv_has_rival(const mv_step *step) {
    const mv_mailbox *mailbox = step->subject->inbox ? step->subject->inbox->note : NULL;
    return find_latest(step->subject, mailbox && mailbox->has_any_tag ? MV_WITH_ALL : step->pattern)->count > 0;
}

/* At the lower levels no race is explored, so one is enough. */
void mv_step_arrive(mv_step *step) {
    if (mv_self->thread_level < MPI_THREAD_SERIALIZED && mv_self->sessions == 0 && conflicts.races.count > 0)
        return;
    note_races(step, step->pattern);
    if (step->subject->kind == MV_OF_SENDS)
        note_races(step, MV_WITH_ALL);
}

mv_call_record *mv_stay_new(mv_call_record_kind kind, const char *purpose) {
    mv_call_record *stay = mv_trace_call(kind, mv_own_thread()->calls);
    stay->answered = -1;
    stay->purpose = purpose;
    return stay;
}

bool mv_step_is_due(mv_step *step) {
    mv_thread *self = step->thread;
    if (!step->is_choice)
        return true;
    uint64_t signature = mv_hash_word(mv_run.shape, mv_pair_key(mv_name_of_thread(self), self->own_points));
    mv_decision made = mv_choose((mv_choice){MV_CHOICE_RACE, 1, .signature = signature});
    step->node = made.node;
    step->reversals = conflicts.reversals;
    if (made.branch != MV_BACKTRACK)
        return true;
    conflicts.reversals += step->subject->kind == MV_OF_DATA;
    MV_PUSH(step->subject->sleepers, step);
    self->call = mv_stay_new(MV_QUEUEING, "for its turn");
    self->call->is_asleep = true;
    while (self->call)
        mv_host_yield();
    for (int i = 0; i < step->subject->sleepers.count; i++)
        if (step->subject->sleepers.items[i] == step)
            step->subject->sleepers.items[i] = step->subject->sleepers.items[--step->subject->sleepers.count];
    return false;
}

static void wake_sleepers(const mv_step *step) {
    for (int i = 0; i < step->subject->sleepers.count; i++) {
        mv_step *sleeper = step->subject->sleepers.items[i];
        if (!overlap(widest_pattern(sleeper), step->pattern))
            continue;
        sleeper->wakers++;
        sleeper->waker = step;
        if (!sleeper->thread->call)
            continue;
        mv_origin origin =
            step->site ? (mv_origin){.thread = (uint16_t)mv_self->thread, .site = step->site} : mv_self->call->origin;
        if (!step->site || mv_is_own_code(step->site))
            MV_PUSH(mv_run.precedences,
                    (mv_precedence){mv_self->id, mv_number_of_thread(sleeper->thread), step->event, origin});
        sleeper->thread->call = NULL;
        mv_make_thread_runnable(sleeper->thread);
    }
}

static void add_causes(const step_list *steps) {
    for (int i = 0; i < steps->count; i++) {
        if (!is_known(steps->items[i]->thread, steps->items[i]->event)) {
            MV_PUSH(conflicts.causes, steps->items[i]->event);
            learn(steps->items[i]->thread, steps->items[i]->event);
        }
    }
}

/* A step that is no choice and follows nothing new needs no event of its own. */
static int trace(const mv_step *step) {
    conflicts.causes.count = 0;
    if (step->subject->kind != MV_OF_RULE)
        add_causes(find_latest(step->subject, step->takes_lock ? MV_WITH_ALL : step->pattern));
    if (conflicts.causes.count == 0)
        return step->is_choice ? mv_trace_step_of(step->thread) : step->thread->own_last;
    mv_stop_if_too_long();
    mv_call_record *stay = mv_stay_new(MV_QUEUEING, step->purpose);
    stay->lock = step->takes_lock ? &step->subject->history : NULL;
    mv_trace_answer(stay, -1);
    for (int i = 0; i < conflicts.causes.count; i++)
        mv_event_add_cause(conflicts.causes.items[i]);
    return stay->returned;
}

/* A probe makes its step when it finds something. Until then it races with each step that might come first. */
static void note_waiting_probes(mv_step *step) {
    for (const mv_thread *other = mv_first_of_team(step->thread); other; other = other->sibling)
        for (int i = 0; other != step->thread && i < other->interleaver->probes.count; i++)
            if (other->interleaver->probes.items[i]->subject == step->subject &&
                overlap(other->interleaver->probes.items[i]->pattern, step->pattern))
                add_race(step, other->interleaver->probes.items[i], false);
}

void mv_step_finish(mv_step *step) {
    step->event = trace(step);
    if (step->subject->kind == MV_OF_RECEIVES && !step->is_sighting)
        note_waiting_probes(step);
    file(step);
    wake_sleepers(step);
}

void mv_make_step(mv_step *step) {
    do
        mv_step_arrive(step);
    while (!mv_step_is_due(step));
    mv_step_finish(step);
}

void mv_follow_thread(const mv_thread *other, int event, const char *purpose, int point) {
    if (is_known(other, event))
        return;
    mv_stop_if_too_long();
    mv_call_record *stay = mv_stay_new(MV_FOLLOWING, purpose);
    stay->point = point;
    mv_trace_answer(stay, -1);
    mv_event_add_cause(event);
    learn(other, event);
}

static bool counts(const race *each) {
    const mv_mailbox *mailbox = each->needs_any_tag ? each->earlier->subject->inbox->note : NULL;
    return each->earlier->thread->interleaver->calls_mpi && each->rival->interleaver->calls_mpi &&
           (!each->needs_any_tag || (mailbox && mailbox->has_any_tag));
}

bool mv_has_unexplored_lock_race(void) {
    for (const race *each = conflicts.races.items; each < conflicts.races.items + conflicts.races.count; each++)
        if (each->earlier->site && !mv_python && (each->is_beyond || !counts(each)))
            return true;
    return false;
}

static bool is_rationed(const race *each) {
    return each->earlier->subject->kind == MV_OF_DATA && !each->earlier->subject->decides;
}

/* So that those races add some thousands of executions at most. */
static int most_reversals(void) {
    enum { FEW = 8, SOME = 24 };
    int count = 0;
    for (const race *each = conflicts.races.items; each < conflicts.races.items + conflicts.races.count; each++)
        count += counts(each) && is_rationed(each) && !each->is_beyond;
    return count <= FEW ? INT_MAX : count <= SOME ? 2 : 1;
}

void mv_find_orders_of_threads(void) {
    if (!mv_run.has_threads)
        return;
    int most = most_reversals();
    for (const race *each = conflicts.races.items; each < conflicts.races.items + conflicts.races.count; each++) {
        if (!counts(each))
            continue;
        if (each->is_beyond || (is_rationed(each) && each->earlier->reversals >= most))
            mv_search->totals.bounds |= MV_BOUND_THREADS;
        else
            mv_add_backtrack_points(each->earlier->node, 1);
    }
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        const mv_interleaver *first = mv_run.threads[rank].interleaver;
        for (int i = 0; first && i < first->team->unseen.count; i += 2) {
            if (first->team->unseen.items[i]->interleaver->calls_mpi &&
                first->team->unseen.items[i + 1]->interleaver->calls_mpi) {
                mv_search->totals.bounds |= MV_BOUND_THREADS;
                mv_add_backtrack_points(first->team->node, 1);
            }
        }
    }
}
