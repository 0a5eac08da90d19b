/* Spares the search the first poll of loops such as `test; while (!flag) test;`.
 *
 * That poll is in no cycle, so its success is a branch, and every such loop would double the search. But the branch is
 * nothing new if it brings the rank to its next MPI call in the very state in which the loop's success did. That takes
 * one execution to find out. The state is that of the first execution that comes to the poll, so a process that has
 * not run that one can learn the state by repeating it. */
#ifndef MV_SPIN_FIRST_POLL_H
#define MV_SPIN_FIRST_POLL_H

#include "checker/graph/records.h"

/* The running rank is in a poll. */
void mv_first_poll_note_site(void);
/* The running rank's `misses` have led straight to `cycle`. */
void mv_first_poll_note_cycle(mv_call_record *const *misses, int count, const mv_call_record *cycle);
/* The running rank's poll is in the branch in which it succeeds. */
void mv_first_poll_note_success(const mv_call_record *call);
/* At the entry of a call. If the branch is nothing new, returns its node, and otherwise -1. */
int mv_first_poll_at_call(void);
/* The first node whose state this process has yet to learn, or -1. */
int mv_first_poll_node_to_recall(void);

#endif
