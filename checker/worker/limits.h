/* An execution that takes too much memory, prints too much or grows too long to record ends the search. */
#ifndef MV_WORKER_LIMITS_H
#define MV_WORKER_LIMITS_H

/* At the start of an execution: before anything is allocated for it, and once the ranks are there. */
void mv_admit_execution(int ranks);
void mv_watch_execution(void);
/* At each call. */
void mv_stop_if_search_is_over(void);
/* Before the running rank, if any, adds to the record. */
void mv_stop_if_too_long(void);
/* After a rank has run. */
void mv_stop_if_too_much_output(int rank);

#endif
