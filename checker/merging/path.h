/* The states on the path of a search that merges them, and its part in an execution. */
#ifndef MV_MERGING_PATH_H
#define MV_MERGING_PATH_H

#include "checker/merging/classes.h"

typedef struct mv_merger {
    mv_standstills path;
    mv_classes classes;
    double covered; /* executions that a search without merging would have had so far */
    long merged;    /* executions that have ended early */
} mv_merger;

/* NULL unless executions are to merge. It lies in the attempt's heap. */
extern mv_merger *mv_the_merger;

/* In each execution, once its world is there. */
void mv_merging_begin(void);
/* At a standstill, before a mark is left there: shortens the work of the executions that go on from that. */
void mv_merging_catch_up(void);
/* At each standstill. True if the execution is to end here, since the rest is known or the attempt has failed. */
bool mv_merges_here(void);
/* After an execution that has run out. */
void mv_merging_note_end(void);
/* The search is done with the states past that node. */
void mv_merging_leave_after(int node);

#endif
