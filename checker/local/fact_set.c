#include "checker/local/fact_set.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <string.h>

typedef struct mv_run_of_facts run;

/* The first that does not end before the fact; it may end at it. */
static int run_near(const mv_fact_set *set, int fact) {
    int index = 0;
    while (index < set->count && set->runs[index].end < fact)
        index++;
    return index;
}

int mv_fact_set_next_gap(const mv_fact_set *set, int from) {
    int index = run_near(set, from);
    return index < set->count && set->runs[index].first <= from ? set->runs[index].end : from;
}

bool mv_fact_set_has(const mv_fact_set *set, int fact) {
    return mv_fact_set_next_gap(set, fact) > fact;
}

bool mv_fact_set_add(mv_fact_set *set, int fact) {
    int index = run_near(set, fact);
    run *near = &set->runs[index];
    if (index == set->count || near->first > fact + 1) {
        if (set->count == MV_MOST_RUNS)
            return false;
        memmove(near + 1, near, (size_t)(set->count++ - index) * sizeof *near);
        *near = (run){fact, fact + 1};
        return true;
    }
    *near = (run){MV_MIN(near->first, fact), MV_MAX(near->end, fact + 1)};
    if (index + 1 < set->count && near[1].first == near->end) {
        near->end = near[1].end;
        memmove(near + 1, near + 2, (size_t)(--set->count - index - 1) * sizeof *near);
    }
    return true;
}

void mv_fact_set_intersect(mv_fact_set *set, const mv_fact_set *other) {
    mv_fact_set both = {0};
    for (int i = 0, k = 0; i < set->count && k < other->count && both.count < MV_MOST_RUNS;) {
        run a = set->runs[i], b = other->runs[k], common = {MV_MAX(a.first, b.first), MV_MIN(a.end, b.end)};
        if (common.first < common.end)
            both.runs[both.count++] = common;
        i += a.end <= b.end;
        k += b.end <= a.end;
    }
    *set = both;
}

bool mv_fact_set_includes(const mv_fact_set *set, const mv_fact_set *part) {
    for (int i = 0; i < part->count; i++)
        if (mv_fact_set_next_gap(set, part->runs[i].first) < part->runs[i].end)
            return false;
    return true;
}

int mv_fact_set_size(const mv_fact_set *set) {
    int size = 0;
    for (int i = 0; i < set->count; i++)
        size += set->runs[i].end - set->runs[i].first;
    return size;
}

uint64_t mv_fact_set_hash(uint64_t hash, const mv_fact_set *set) {
    return mv_hash_bytes(hash, set->runs, (size_t)set->count * sizeof *set->runs);
}
