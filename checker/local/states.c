#include "checker/local/states.h"

#include "base/hash.h"
#include "checker/local/attempt.h"
#include "checker/local/counters.h"
#include "host/snapshots.h"
#include "wire/unit.h"

enum {
    /* A loop that keeps changing its state may succeed in each of its first rounds, and then in each power of 2. */
    EVERY_ROUND = 8,
    USUAL_ROUNDS = 64,
    /* The first few such loops of a rank get this many. */
    MOST_ROUNDS = 1024,
    LONG_LOOPS = 16,
    /* A state that is alone becomes the base after so many, or if it differs from the base by so much. */
    STATES_FOR_A_BASE = 32,
    BYTES_FOR_A_BASE = 8 << 10,
    WIDE_FRONTIER = 1024,
    DEEPEST_DIVE = 64,
    MOST_VARIANTS = 2, /* of a state, that differ only in what its call's outputs hold from before */
    /* Variants that differ in a count of polls are as many as one loop has ways to end, while states are few.
     * Past that, those with the least and the most stay. */
    MOST_COUNTS = 16,
    FEW_STATES = 20000,
};

typedef MV_ARRAY(int) exit_list;

typedef struct state {
    uint64_t high, layout, leftovers, counts, total; /* the last is the sum of those counts */
    struct state *variant;                           /* the one before it */
    mv_snapshot *snapshot;                           /* until it has been left */
    int moves;
    bool polls, was_extreme;
    long progress;
    uint64_t place;
    struct state *missed_from, *after_miss; /* within one level of progress */
    mv_fact_set *made_at_rest;              /* of a poll */
    exit_list exits;
} state;

typedef struct search {
    int rank, long_loops;
    MV_ARRAY(state *) frontier; /* a binary heap, by progress */
    MV_ARRAY(state *) all;      /* since the base */
    mv_map by_print;
    mv_counters counters;
} search;

static void push(search *self, state *added) {
    MV_PUSH(self->frontier, added);
    state **heap = self->frontier.items;
    for (int at = self->frontier.count - 1; at > 0 && heap[(at - 1) / 2]->progress > added->progress;
         at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
        heap[(at - 1) / 2] = added;
    }
}

static state *pop(search *self) {
    state **heap = self->frontier.items, *first = heap[0], *last = heap[--self->frontier.count];
    int at = 0;
    for (int child; (child = 2 * at + 1) < self->frontier.count; at = child) {
        child += child + 1 < self->frontier.count && heap[child + 1]->progress < heap[child]->progress;
        if (heap[child]->progress >= last->progress)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static void forget_states(search *self) {
    while (self->all.count > 0) {
        state *old = self->all.items[--self->all.count];
        mv_snapshot_free(old->snapshot);
        mv_free(old->made_at_rest);
        mv_free(old->exits.items);
        mv_free(old);
    }
    mv_map_clear(&self->by_print);
}

static void add_exits(exit_list *list, const int *exits, int length) {
    for (int i = 0; i < length; i++)
        MV_PUSH(*list, exits[i]);
}

static state *add_state(search *self, const mv_stop *stop, state made) {
    state *added = mv_copy(&made, sizeof made);
    added->snapshot = mv_snapshot_take();
    added->moves = stop->moves;
    added->polls = stop->polls;
    added->progress = stop->progress;
    added->place = stop->place;
    if (stop->polls) {
        added->made_at_rest = mv_copy(stop->made_at_rest, sizeof(mv_fact_set));
        add_exits(&added->exits, stop->exits, stop->exit_length);
    }
    MV_PUSH(self->all, added);
    push(self, added);
    mv_the_attempt->states++;
    return added;
}

/* Whether it has counted fewer or more polls than any variant. One that it outdoes need not be explored any more. */
static bool is_extreme(state *latest, const state *fresh) {
    uint64_t least = UINT64_MAX, most = 0;
    for (const state *each = latest; each; each = each->variant) {
        least = MV_MIN(least, each->total);
        most = MV_MAX(most, each->total);
    }
    if (fresh->total >= least && fresh->total <= most)
        return false;
    for (state *each = latest; each && least < most; each = each->variant)
        if (each->was_extreme && each->leftovers == fresh->leftovers &&
            each->total == (fresh->total > most ? most : least))
            each->moves = 0;
    return true;
}

/* The variant that stands for this one, or NULL if it is to be explored itself. */
static state *find_variant(state *latest, state *fresh) {
    int all = 0, alike = 0;
    bool has_leftovers = false;
    for (state *each = latest; each; each = each->variant, all++) {
        if (each->leftovers == fresh->leftovers && each->counts == fresh->counts)
            return each;
        has_leftovers |= each->leftovers == fresh->leftovers;
        alike += each->counts == fresh->counts;
    }
    if (alike == 0 && all < MOST_COUNTS * MOST_VARIANTS && mv_the_attempt->states < FEW_STATES)
        return NULL;
    fresh->was_extreme = !latest || (alike == 0 && is_extreme(latest, fresh));
    if (fresh->was_extreme)
        return NULL;
    if (has_leftovers)
        return latest;
    bool is_full = (alike > 0 ? alike : all) >= MOST_VARIANTS;
    mv_the_attempt->bounds |= is_full ? MV_BOUND_LEFTOVERS : 0;
    return is_full ? latest : NULL;
}

/* The state that the rank has stopped in. Along a loop's misses, only equal states are taken for one. */
static state *find_or_add(search *self, const mv_stop *stop, state *missed_from) {
    if (!mv_snapshots_have_base()) {
        forget_states(self);
        mv_snapshots_begin(self->rank);
    }
    uint64_t counts = mv_counters_hide(&self->counters), leftovers;
    mv_fingerprint print = mv_solo_fingerprint(&leftovers);
    mv_counters_show(&self->counters);
    uint64_t rough = mv_hash_word(print.low, (uint64_t)self->counters.count),
             exact = mv_hash_word(mv_hash_word(rough, counts), leftovers);
    state *latest = mv_map_get(&self->by_print, missed_from ? exact : rough);
    latest = latest && latest->high == print.high ? latest : NULL;
    state fresh = {print.high,
                   print.layout,
                   leftovers,
                   counts,
                   mv_counters_total(&self->counters),
                   latest,
                   .missed_from = missed_from};
    state *found = missed_from ? latest : find_variant(latest, &fresh);
    if (found) {
        mv_the_attempt->bounds |= found->layout != print.layout ? MV_BOUND_ADDRESSES : 0;
        return found;
    }
    found = add_state(self, stop, fresh);
    mv_map_put(&self->by_print, exact, found);
    if (!missed_from)
        mv_map_put(&self->by_print, rough, found);
    return found;
}

/* Misses that come round to where they began are a rest, which any of their polls may end. */
static void note_if_cycle(const search *self, const state *last) {
    const state *each = last->after_miss;
    for (int steps = 0; each && each != last && steps < self->all.count; steps++)
        each = each->after_miss;
    if (each != last)
        return;
    exit_list exits = {0};
    do {
        add_exits(&exits, each->exits.items, each->exits.count);
        each = each->after_miss;
    } while (each != last);
    mv_solo_add_rest(last->made_at_rest, exits.items, exits.count);
    mv_free(exits.items);
}

static int rounds_before(const state *last, uint64_t place) {
    int rounds = 0;
    for (; last; last = last->missed_from)
        rounds += last->place == place;
    return rounds;
}

/* Goes on missing in a loop that does not come round to the same state. NULL unless the loop gives up. */
static const mv_stop *miss_on(search *self, const mv_stop *stop, state *last) {
    const mv_stop first = *stop;
    int most = self->long_loops++ < LONG_LOOPS ? MOST_ROUNDS : USUAL_ROUNDS, round = EVERY_ROUND - 1;
    mv_counters suspects = {0};
    exit_list exits = {0};
    mv_the_attempt->bounds |= MV_BOUND_POLLS;
    for (; stop && stop->polls && stop->progress == first.progress && rounds_before(last, stop->place) > 0;
         stop = mv_solo_run(stop->moves - 1, false)) {
        if (stop->clock != first.clock)
            mv_attempt_fail("a loop of polls reads a clock", false);
        if (stop->place == first.place && ++round > most) {
            mv_solo_add_rest(stop->made_at_rest, exits.items, exits.count);
            mv_counters_adopt(&self->counters, &suspects);
            stop = NULL;
            break;
        }
        if (stop->place == first.place) {
            exits.count = 0;
            mv_counters_narrow(&suspects, round - EVERY_ROUND);
        }
        add_exits(&exits, stop->exits, stop->exit_length);
        if ((round & (round - 1)) == 0 && stop->moves > 1) {
            mv_stop without_miss = {.moves = stop->moves - 1, .progress = stop->progress};
            find_or_add(self, &without_miss, last);
        }
    }
    mv_free(exits.items);
    mv_free(suspects.items);
    return stop;
}

static void arrive_by_miss(search *self, const mv_stop *stop, state *from) {
    if (rounds_before(from, stop->place) < EVERY_ROUND || !stop->polls) {
        from->after_miss = find_or_add(self, stop, from);
        note_if_cycle(self, from);
    } else if ((stop = miss_on(self, stop, from))) {
        find_or_add(self, stop, stop->progress == from->progress ? from : NULL);
    }
}

/* A fresh base keeps snapshots and fingerprints small. */
static state *renew_base(search *self, state *only) {
    mv_snapshot_restore(only->snapshot);
    forget_states(self);
    mv_snapshots_begin_anew(self->rank);
    mv_the_attempt->states--;
    find_or_add(self, mv_solo_stop(), NULL);
    return pop(self);
}

static bool is_worth_a_base(const search *self, const state *next) {
    return self->frontier.count == 0 && !next->missed_from &&
           (self->all.count >= STATES_FOR_A_BASE || mv_snapshot_bytes(next->snapshot) >= BYTES_FOR_A_BASE);
}

static void leave(search *self, state *from) {
    const state copy = *from;
    from->snapshot = NULL;
    for (int move = 0; move < copy.moves && mv_attempt_goes_on(); move++) {
        bool is_last = move == copy.moves - 1;
        mv_snapshot_restore(copy.snapshot);
        const mv_stop *stop = mv_solo_run(move, is_last && !copy.polls && self->frontier.count == 0);
        if (stop && stop->progress > copy.progress)
            find_or_add(self, stop, NULL);
        else if (stop && is_last && copy.polls)
            arrive_by_miss(self, stop, from);
        else if (stop)
            mv_attempt_fail("a loop finds the same message again and again", false);
    }
    mv_snapshot_free(copy.snapshot);
}

/* The search is by breadth, so it would fill the memory before it came to a send that depends on the order. */
static void dive(const state *from) {
    mv_snapshot_restore(from->snapshot);
    const mv_stop *stop = mv_solo_run(0, false);
    for (int depth = 1; stop && stop->moves > 1 && depth < DEEPEST_DIVE; depth++)
        stop = mv_solo_run(stop->moves - 1 - stop->polls, false);
}

const mv_trail *mv_explore_rank(int rank, mv_conditions *offers, mv_rests *rests) {
    search self = {.rank = rank};
    mv_solo_begin(rank, offers, rests);
    MV_IN_ATTEMPTS_HEAP;
    const mv_stop *first = mv_solo_run(0, true);
    if (first)
        find_or_add(&self, first, NULL);
    for (int wide = WIDE_FRONTIER; self.frontier.count > 0 && !mv_the_attempt->failure;) {
        state *next = pop(&self);
        if (self.frontier.count >= wide) {
            dive(next);
            wide *= 2;
        }
        if (is_worth_a_base(&self, next))
            next = renew_base(&self, next);
        leave(&self, next);
    }
    const mv_trail *trail = mv_solo_trail();
    mv_solo_end();
    forget_states(&self);
    mv_free((void *)self.frontier.items);
    mv_free((void *)self.all.items);
    mv_free(self.counters.items);
    return trail;
}
