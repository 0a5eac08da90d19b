/* Executions that start from a snapshot, so that a long start-up is paid for once.
 *
 * A snapshot is a process that stands still before the first race or poll, and forks a worker for each execution. The
 * few choices before that point are put to the strategy again. If it answers one otherwise, the snapshot ends, and its
 * parent takes over: an earlier snapshot, or the supervisor. Whether there is a snapshot changes no result. */
#ifndef MV_WORKER_SNAPSHOTS_H
#define MV_WORKER_SNAPSHOTS_H

#include <stdbool.h>

/* The search, as a snapshot sees it. */
typedef struct mv_succession {
    /* Begins the strategy for the next execution. False if there is none that could start from a snapshot. */
    bool (*begin)(bool *is_first);
    void (*take_back)(void);
} mv_succession;

/* Once its strategy has begun: the execution that follows may leave a snapshot. */
void mv_snapshots_allow(const mv_succession *search, bool is_first);
void mv_snapshots_forbid(void);
/* No rank can run. With `is_before_strategy`, nothing so far has depended on the kind of strategy. It returns once in
 * each execution that starts here. */
void mv_offer_snapshot(bool is_before_strategy);
/* Whether a snapshot waits for this process to end. */
bool mv_has_snapshot(void);

#endif
