/* The state of the unit of work: one branch of the tree of choices, and some counts. It is all that lasts from one
 * execution to the next, and lies in shared memory, so that one process can take over from another. */
#ifndef MV_PATH_H
#define MV_PATH_H

#include "wire/unit.h"

/* The branch in which a choice's present alternatives are asleep, and it waits for a new one. */
enum { MV_BACKTRACK = -1 };

typedef struct mv_search_state {
    mv_unit unit;
    mv_position *at;
    mv_node *nodes; /* of that position */
    mv_totals totals;
    int first_changed;
    volatile bool has_unit, interrupted;
    bool lacks_memory;
    bool has_run_out, must_watch_files; /* see files/watching.h */
    bool worker_is_well;                /* it has ended of its own accord, between two executions */
    bool is_dismissed;                  /* the launcher has no more units */
    const char *stopped_by;             /* why the search ends here; a literal, at one address in all these processes */
    double started;
    uint64_t covered[1 << 12]; /* see report/coverage.c */
    uint64_t inputs[1 << 12];  /* hashes of those that the launcher has been told of */
    size_t outcomes_length;    /* they are sent in batches, which spares waking the launcher for each */
    char outcomes[1 << 16];
} mv_search_state;

extern mv_search_state *mv_search;

typedef enum mv_walk { MV_IN_ORDER, MV_AT_RANDOM, MV_FIRST_ONLY } mv_walk;

void mv_path_create(int ranks, int most_victims);
void mv_path_begin(mv_walk walk);
void mv_path_begin_at_random(uint64_t seed);
/* In order, but it repeats the first execution that has come to that node, and leaves the path as it is. */
void mv_path_begin_recalling(int node);
bool mv_path_is_recalling(void);
/* This execution is the first that has come to the node, or repeats that one. */
bool mv_path_is_first_at(int node);
mv_walk mv_path_walk(void);
/* An index below `alternatives`, or MV_BACKTRACK. *node is where the choice stands on the path, or -1 if it is on none.
 */
int mv_path_choose(int alternatives, uint64_t signature, int *node);
/* A choice that has only a backtrack branch, of which few are taken in one execution. True in that branch. */
bool mv_path_branch_rarely(uint64_t signature, int *node);
int mv_path_draw(int count);
/* The execution has not made the choices that the same prefix made before. */
bool mv_path_diverged(bool at_end);
/* An estimate of how much of the tree lies up to and including the branch that has just run. */
double mv_path_fraction(void);
/* False if it has been noted before. */
bool mv_path_note_finding(uint64_t identity);

#endif
