/* A set of one rank's facts, as runs of their numbers. Ranks bring facts about in nearly the same order every time, so
 * there are few runs. All zeroes is the empty set. */
#ifndef MV_LOCAL_FACT_SET_H
#define MV_LOCAL_FACT_SET_H

#include <stdbool.h>
#include <stdint.h>

enum { MV_MOST_RUNS = 31 };

typedef struct mv_fact_set {
    int count;
    struct mv_run_of_facts {
        int first, end;
    } runs[MV_MOST_RUNS]; /* ascending, and apart */
} mv_fact_set;

bool mv_fact_set_has(const mv_fact_set *set, int fact);
/* False, and no effect, if there would be too many runs. */
bool mv_fact_set_add(mv_fact_set *set, int fact);
/* Where there would be too many runs, the result lacks the last. */
void mv_fact_set_intersect(mv_fact_set *set, const mv_fact_set *other);
bool mv_fact_set_includes(const mv_fact_set *set, const mv_fact_set *part);
/* The first number from `from` on that it lacks. */
int mv_fact_set_next_gap(const mv_fact_set *set, int from);
int mv_fact_set_size(const mv_fact_set *set);
uint64_t mv_fact_set_hash(uint64_t hash, const mv_fact_set *set);

#endif
