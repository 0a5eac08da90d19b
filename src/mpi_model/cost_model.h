/* The cost model: the client of the model that says how long the work of a rank's processor takes. */
#ifndef MV_COST_MODEL_H
#define MV_COST_MODEL_H

#include <stdbool.h>

struct mpiverse_loop;

/* What a library does to complete requests. */
typedef enum mv_chore {
    MV_WAITALL_FAST,       /* for an entry of a batch of plain sends and receives, with statuses ignored */
    MV_WAITALL_NULL,       /* for one of any other batch with statuses ignored */
    MV_WAITALL_STATUSES,   /* for one that has a status */
    MV_WAITALL_ALLOCATION, /* for an array of more than one batch */
    MV_OTHER_COMPLETION,   /* for a request that any other wait or test completes */
    MV_CHORES
} mv_chore;

typedef struct mv_cost_model {
    /* The running rank does that so many times, after its next wait in this call if there is one. */
    void (*charge)(mv_chore chore, int times);
    void (*compute)(double flops);
    /* As much computation as takes that long on this machine, or else on the rank's host. */
    void (*compute_for)(double seconds, bool on_this_machine);
    /* Shall a sampled loop run a further iteration? */
    bool (*sample)(struct mpiverse_loop *loop, bool has_more);
} mv_cost_model;

/* Nothing takes time, and every iteration of a sampled loop runs. */
extern const mv_cost_model mv_no_costs;
/* That of the execution. */
extern const mv_cost_model *mv_the_cost_model;

#endif
