/* An interpreter keeps caches and counters, so a loop of polls that ends early never leaves it in quite the state of
 * one that has waited. Each such loop of a script would triple the search. So once a line has shown itself to be a
 * loop, it ends early only in executions in which few polls have done so. That comes under the bound `polls`. */
#ifndef MV_SCRIPT_LOOPS_H
#define MV_SCRIPT_LOOPS_H

#include <stdbool.h>

/* What a line has done so far in this execution. A compiled program's is never known. Those of mpi4py.futures
 * poll only so as not to keep a core busy. */
typedef enum mv_script_loop { MV_NO_KNOWN_LOOP, MV_HAS_REPEATED, MV_HAS_WAITED, MV_ONLY_WAITS } mv_script_loop;

void mv_script_loops_begin(void);
/* The running rank's poll has come back to an earlier state. */
void mv_script_loop_waits(void);
/* Once for each poll. `subject` stands for its line and for what it asks, which has had so many `misses` with nothing
 * but other misses in between. */
mv_script_loop mv_script_loop_of(const void *subject, long misses);
bool mv_script_loop_may_end(mv_script_loop loop, int early_successes);

#endif
