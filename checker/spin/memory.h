/* What the checker does for memory that other ranks can reach: the order of accesses, and loops that watch it. The
 * first nine are for mv_driver and mv_ordering. */
#ifndef MV_MEMORY_H
#define MV_MEMORY_H

#include "checker/graph/records.h"

int mv_memory_moment(void);
bool mv_memory_is_past(int moment);
bool mv_memory_precedes(int moment, int later);
bool mv_memory_precedes_on(int moment, int rank, int later);
bool mv_memory_is_thorough(void);
void mv_memory_leaves_unwatched(void);
void mv_memory_leaves_order_open(void);
void mv_memory_disturb(mv_rank *rank);
/* A rank that comes here very often, and does nothing else, pauses until a standstill. */
void mv_memory_give_way(void);
/* The same for one that sleeps, reads a clock or yields, where others can change its memory. It pauses at once if it is
 * known to be in a loop that only they can end. */
void mv_memory_idle(bool is_endless);
/* The running rank enters a call. */
void mv_memory_at_call(void);

/* At a standstill. Counts mv_run.era up if anything has happened since the last time that could end a loop. */
void mv_memory_update_era(void);
/* At a standstill. False if no rank has paused, or if all that have are shown to go round for ever. */
bool mv_memory_resume_loops(void);
/* The same, but only once in an era, so that a schedule can still be given up. */
bool mv_memory_notice_stores(void);
/* At the end. False if no rank is left in such a loop. */
bool mv_memory_report_endless_loop(void);

#endif
