/* The loop over executions, as one worker process runs it. */
#ifndef MV_SEARCH_H
#define MV_SEARCH_H

/* Returns when the launcher has no more units of work, or when this process is no longer fit for another execution. */
void mv_search_run(void);

#endif
