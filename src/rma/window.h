/* Windows: the memory that each member exposes, and the epochs that a member has open. */
#ifndef MV_WINDOW_H
#define MV_WINDOW_H

#include "rma/access.h"
#include "rma/gates.h"

typedef struct mv_region {
    char *base;
    MPI_Aint size;
} mv_region;

typedef MV_ARRAY(mv_access *) mv_accesses;

/* A member's call of MPI_Win_post or MPI_Win_fence. */
typedef struct mv_opening {
    int count; /* of such calls, up to this one */
    int assertions, moment;
    uint64_t tick; /* see mv_access_ticks */
    mv_origin origin;
} mv_opening;

typedef enum mv_claim_kind { MV_ANY_CLAIM, MV_UNCHECKED_CLAIM, MV_STRETCHED_CLAIM, MV_CLAIM_KINDS } mv_claim_kind;

/* One member's part of a window, as all members see it. */
typedef struct mv_part_of_window {
    mv_region memory;
    MPI_Aint unit;
    int joined; /* the moment at which it has made the window, under a driver that has moments; or 0 */
    mv_window_hints hints;
    MPI_Aint unallocated; /* bytes at the end of the memory; see audit/window_memory.c */
    MV_ARRAY(mv_region) attached;
    mv_accesses until_wait;                    /* writes that its MPI_Win_wait completes */
    void *lock;                                /* see mv_rma_protocol */
    MV_ARRAY(struct mv_target *) claimants[2]; /* that have had a shared lock, and an exclusive one; see locks.h */
    mv_opening post, fences[2];                /* the latest */
    struct {
        int moment;
        uint64_t tick;
    } waited;                                   /* when its latest MPI_Win_post ended */
    bool is_exposed;                            /* by MPI_Win_post */
    mv_map queues;                              /* of atomic operations, by address */
    MV_ARRAY(struct mv_atomic_queue *) watched; /* those in which a member may be waiting for a change */
    MV_ARRAY(struct mv_target *) guests;        /* that have come under a lock; see audit/unfreed_windows.c */
} mv_part_of_window;

typedef struct mv_common_window {
    int references;
    int founder; /* the member that has come first */
    int flights; /* ever sent; they are its tags */
    mv_region shared_memory;
    mv_part_of_window parts[];
} mv_common_window;

/* What a member has under way with one target. */
typedef struct mv_target {
    int rank;
    int lock_type;   /* 0 if it is not locked */
    bool holds_lock; /* as opposed to having asserted MPI_MODE_NOCHECK, or not needing it yet */
    struct mv_lock_claim *claim, *claims[2][MV_CLAIM_KINDS]; /* the open one; the latest shared and exclusive ones */
    bool is_started;
    bool has_answered;                     /* under a lock, so it is known to have made the window */
    bool is_busy;                          /* see mv_latch_take */
    bool has_fetched;                      /* ever, atomically and under a lock */
    mv_gate gate;                          /* of MPI_Win_start */
    MV_ARRAY(struct mv_deferred) deferred; /* operations that wait for a gate or for the lock */
    mv_list operations;                    /* that are not complete here */
    mv_accesses writes;                    /* that are not complete there */
    mv_link in_window;
    struct {
        const mv_rank *by; /* NULL unless this is among the target's guests */
        int moment;
        mv_origin origin;
    } latest; /* operation under a lock */
} mv_target;

typedef struct mv_window {
    mv_object object;
    /* Of its own. It has the window's handle and error handler, and carries its attributes, name and hints. */
    mv_comm *comm;
    mv_common_window *common;
    int flavor, model, unit; /* for the predefined attributes, as is the part's memory */

    mv_map by_rank;
    mv_list targets;
    mv_gate creation, fence;
    int fences;
    uint64_t synchronised;  /* the tick at which it was made, or an epoch last began or ended */
    bool has_awaited_fence; /* in opening another kind of epoch, although that may not wait */
    bool fence_only_opens;  /* the latest is known to have ended no epoch */
    bool is_fenced;         /* the latest fence may have opened an epoch */
    bool is_in_fence;       /* it has, since an operation has followed */
    mv_origin *intruder;    /* an operation in another kind of epoch since that fence */
    bool is_started, is_locked_all, checks_locks;
    int locks;
    const mv_origin *locking; /* the latest such call, under a protocol that orders accesses */
    int idle_flushes;         /* in a row; see mv_epoch_flush */
    uint64_t changes_at_flush;
    mv_origin accessing;                /* what has opened the access epoch; for a fence, the first operation */
    MV_ARRAY(mv_request *) completions; /* what MPI_Win_wait waits for */
} mv_window;

static inline mv_part_of_window *mv_window_part(const mv_window *window, int rank) {
    return &window->common->parts[rank];
}

static inline int mv_window_size(const mv_window *window) {
    return window->comm->context->member_count;
}

static inline mv_rank *mv_window_rank(const mv_window *window, int rank) {
    return &mv_world.ranks[mv_context_process(window->comm->context, rank)];
}

/* That member's call of the fence that the running rank has called last, or NULL if it is elsewhere. */
const mv_opening *mv_window_fence(const mv_window *window, int rank);
/* The gate, or NULL if the window's calls must wait, because its members can load and store each other's memory. */
mv_gate *mv_window_gate(const mv_window *window, mv_gate *gate);
/* News for mv_ordering that the target has made the window; 0 if the running rank knows that. */
int mv_window_news_of(const mv_window *window, const mv_target *target);
mv_plan *mv_window_barrier(mv_call *call, const mv_window *window, mv_function family);
/* Puts the address at `displacement` of a member into `data`. False, with the error in `call`, if the data does not lie
 * within the window. */
bool mv_window_locate(mv_call *call, const mv_window *window, int rank, MPI_Aint displacement, mv_data *data);
mv_target *mv_window_target(mv_window *window, int rank);

#endif
