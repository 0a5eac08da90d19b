#include "checker/explore/subsets.h"

enum { MOST_FOR_EVERY_SUBSET = 10 };

/* The ready entries, with running totals, so that a subset is judged without walking it. */
typedef struct ready_set {
    const mv_wait_record *wait;
    int count, first_failure;
    struct total {
        int entry;
        int failed, fresh; /* among those before this one */
    } * at;
} ready_set;

/* A subset of the ready entries: those in `mask`, or else the first `prefix`, with two more or one less. */
typedef struct subset {
    unsigned mask;
    int prefix, with[2], without;
} subset;

static ready_set gather(const mv_wait_record *wait) {
    ready_set ready = {wait, 0, -1, MV_NEW_ARRAY(struct total, wait->count + 1)};
    for (int i = 0; i < wait->count; i++) {
        const mv_entry *entry = &wait->entries[i];
        if (!mv_entry_is_ready(entry))
            continue;
        if (mv_entry_ends_early(wait, entry) && ready.first_failure < 0)
            ready.first_failure = ready.count;
        struct total *here = &ready.at[ready.count++];
        here->entry = i;
        here[1].failed = here->failed + mv_entry_ends_early(wait, entry);
        here[1].fresh = here->fresh + mv_entry_is_fresh(entry);
    }
    return ready;
}

static bool needs_all(const ready_set *ready) {
    mv_rule rule = ready->wait->rule;
    return (rule == MV_ALL || rule == MV_ALL_OR_FAILURE) && ready->first_failure < 0;
}

static int candidate_count(const ready_set *ready) {
    int n = ready->count;
    if (ready->wait->rule == MV_ONE)
        return n;
    return needs_all(ready) ? 1 : n <= MOST_FOR_EVERY_SUBSET ? (1 << n) - 1 : 1 + n + n + (n - 3);
}

static subset candidate(const ready_set *ready, int index) {
    int n = ready->count;
    subset made = {.with = {-1, -1}, .without = -1};
    if (ready->wait->rule == MV_ONE) {
        made.with[0] = index;
    } else if (needs_all(ready) || index == 0) {
        made.prefix = n;
    } else if (n <= MOST_FOR_EVERY_SUBSET) {
        made.mask = (1U << n) - 1 - (unsigned)index;
    } else if (index <= n) { /* where a failure must be among them, "alone" means with the first */
        made.with[0] = index - 1;
        made.with[1] = ready->wait->rule == MV_SOME || ready->first_failure == index - 1 ? -1 : ready->first_failure;
    } else if (index <= 2 * n) {
        made.prefix = n;
        made.without = index - n - 1;
    } else {
        made.prefix = index - 2 * n + 1;
    }
    return made;
}

static bool holds(const subset *chosen, int position) {
    if (chosen->mask)
        return chosen->mask >> position & 1;
    return (position < chosen->prefix && position != chosen->without) || position == chosen->with[0] ||
           position == chosen->with[1];
}

typedef struct tally {
    int count, failed, fresh;
} tally;

static void add_one(tally *sum, const ready_set *ready, int position, int sign) {
    if (position < 0)
        return;
    sum->count += sign;
    sum->failed += sign * (ready->at[position + 1].failed - ready->at[position].failed);
    sum->fresh += sign * (ready->at[position + 1].fresh - ready->at[position].fresh);
}

static bool is_to_be_tried(const ready_set *ready, const subset *chosen) {
    tally sum = {chosen->prefix, ready->at[chosen->prefix].failed, ready->at[chosen->prefix].fresh};
    for (unsigned rest = chosen->mask; rest; rest &= rest - 1)
        add_one(&sum, ready, __builtin_ctz(rest), 1);
    add_one(&sum, ready, chosen->with[0], 1);
    add_one(&sum, ready, chosen->with[1], 1);
    add_one(&sum, ready, chosen->without, -1);
    return sum.fresh > 0 && mv_rule_allows(ready->wait->rule, ready->wait->count, sum.count, sum.failed);
}

int mv_subset_count(const mv_wait_record *wait, bool *bounded) {
    ready_set ready = gather(wait);
    int count = 0;
    for (int index = 0; index < candidate_count(&ready); index++) {
        subset next = candidate(&ready, index);
        count += is_to_be_tried(&ready, &next);
    }
    *bounded |= count > 0 && wait->rule != MV_ONE && !needs_all(&ready) && ready.count > MOST_FOR_EVERY_SUBSET;
    mv_free(ready.at);
    return count;
}

void mv_subset_choose(mv_wait_record *wait, int index) {
    ready_set ready = gather(wait);
    subset next = {0};
    for (int number = 0; index >= 0; number++) {
        next = candidate(&ready, number);
        index -= is_to_be_tried(&ready, &next);
    }
    for (int position = 0; position < ready.count; position++)
        wait->entries[ready.at[position].entry].chosen = holds(&next, position);
    mv_free(ready.at);
}
