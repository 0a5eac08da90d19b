/* The state of the search: one branch of the tree of choices, and some counts. It is all that lasts from one execution
 * to the next, and lies in shared memory, so that one process can take over from another. */
#ifndef MV_PATH_H
#define MV_PATH_H

#include <stdbool.h>
#include <stdint.h>

typedef enum mv_bound { MV_BOUND_POLLS = 1, MV_BOUND_SUBSETS = 2 } mv_bound;

/* The branch in which a choice's present alternatives are barred, and it waits for one that comes late. */
enum { MV_LATE = -1 };

typedef struct mv_node {
    uint32_t signature; /* of what led here, to notice a program that does not repeat itself */
    int alternatives, taken;
    bool has_late;
    bool state_varies; /* see merging.h */
    uint64_t state_after;
} mv_node;

enum { MV_MOST_NODES = 1 << 24, MV_MOST_FINDINGS = 1024 };

typedef struct mv_search_state {
    long executions, sampled;
    unsigned bounds;
    bool cancels; /* the program cancels, so no match is certain */
    bool exhausted, worker_is_well;
    volatile bool interrupted;
    const char *stopped_by; /* why the search ended early; a literal, at one address in all these processes */
    double started, reported, fraction;
    uint64_t random;
    int finding_count, suspicions;
    uint64_t findings[MV_MOST_FINDINGS];
    int depth;
    mv_node nodes[MV_MOST_NODES];
} mv_search_state;

extern mv_search_state *mv_search;

typedef enum mv_walk { MV_IN_ORDER, MV_AT_RANDOM, MV_FIRST_ONLY } mv_walk;

void mv_path_create(uint64_t seed);
void mv_path_begin(mv_walk walk);
mv_walk mv_path_walk(void);
/* An index below `alternatives`, or MV_LATE. *node is where the choice stands on the path, or -1 if it is on none. */
int mv_path_choose(int alternatives, uint64_t signature, int *node);
int mv_path_draw(int count);
/* The execution has not made the choices that the same prefix made before. */
bool mv_path_diverged(bool at_end);
/* Moves to the next branch. False if there is none. */
bool mv_path_advance(void);
/* An estimate of how much of the tree lies up to and including the branch that has just run. */
double mv_path_fraction(void);
/* False if it has been noted before. */
bool mv_path_note_finding(uint64_t identity);

#endif
