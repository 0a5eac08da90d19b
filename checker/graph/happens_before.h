/* The causal graph of one execution. Events are numbered in the order in which they happened, after their causes. */
#ifndef MV_GRAPH_HAPPENS_BEFORE_H
#define MV_GRAPH_HAPPENS_BEFORE_H

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

enum { MV_NEVER = -1 };

typedef struct mv_event {
    int first_cause, cause_count : 30;
    bool follows_other_thread : 1; /* on its rank; that event stands before its causes, and is none of them */
    bool has_other_causes : 1;     /* it might do without those that it lists */
    int next_of_rank;              /* of whichever thread; a match belongs to no rank */
    unsigned walk;                 /* the latest marking that has reached it */
    struct mv_call_record *call;   /* the call that returns here, if it could have waited and is not forgotten */
    double time;                   /* logical; never before a cause's */
} mv_event;

typedef struct mv_graph {
    MV_ARRAY(mv_event) events;
    MV_ARRAY(int) causes;
    MV_ARRAY(int) to_visit;
    MV_ARRAY(uint64_t) followed; /* for each event from the first root on, which roots; see mv_causal_futures */
    unsigned walks;
    struct {
        int earlier, later, event_count;
    } unordered; /* the latest no of mv_event_precedes, for a finding's explanation */
} mv_graph;

extern mv_graph mv_events;

int mv_event_new(void);
/* Adds to the newest event. MV_NEVER is ignored. */
void mv_event_add_cause(int cause);
/* An event that follows both. */
int mv_event_join(int a, int b);

static inline const int *mv_causes_of(int event) {
    return mv_events.causes.items + mv_events.events.items[event].first_cause;
}

/* Threads can also synchronise in ways that leave no event. So for what a rank knows, which these four tell, its
 * threads are one sequence, in the order in which they have run. The first starts a new marking. */
void mv_past_begin(void);
/* Marks an event and all that it follows, back to the event numbered `floor`. */
void mv_past_add(int event, int floor);
bool mv_past_holds(int event);
bool mv_event_precedes(int earlier, int later);
/* By causes alone, so that no other execution has the two the other way round. */
bool mv_event_leads_to(int earlier, int later);

/* Which events follow which of up to 64 roots, worked out as far as is asked. */
typedef struct mv_causal_futures {
    int roots[64]; /* in ascending order */
    int root_count, next_root;
} mv_causal_futures;

void mv_causal_futures_begin(mv_causal_futures *futures);
/* Whether the event is that root or follows it. */
bool mv_causal_futures_hold(mv_causal_futures *futures, int root_index, int event);

#endif
