/* The ranks of one execution, and what they share. */
#ifndef MV_WORLD_H
#define MV_WORLD_H

#include "base/list.h"
#include "mpi_model/handles.h"

typedef enum mv_phase { MV_BEFORE_INIT, MV_INITIALIZED, MV_FINALIZED } mv_phase;

typedef struct mv_rank {
    int id;
    mv_phase phase;
    int thread_level;
    mv_handles handles;
    struct mv_comm *world, *self;
    struct mv_call *call; /* the innermost call that the rank is in */
    struct mv_wait *wait; /* what it is blocked on */
    mv_origin last;       /* the latest call that was more than a query */
    uint64_t changes;     /* calls that may have changed the library's state: not queries, nor polls that missed */
    struct mv_error_texts *error_texts;
    struct mv_attached_buffer *attached_buffer;
    struct mv_busy_buffer *busy_buffers[2];
    uint64_t guards_made;
} mv_rank;

typedef struct mv_setup {
    int size;
    const struct mv_engine *engine;
    const struct mv_profile *profile;
    const int *host_of; /* for each rank, an index into host_names */
    const char *const *host_names;
    bool audit;  /* look for the mistakes that real libraries let pass */
    bool direct; /* in collectives, no rank waits for one whose data it does not need */
} mv_setup;

typedef struct mv_world_state {
    mv_setup setup;
    mv_rank *ranks;
    struct mv_context *context; /* of MPI_COMM_WORLD */
    mv_list advancing_plans;
} mv_world_state;

extern mv_world_state mv_world;
/* The rank whose code is running. Engines set it. */
extern mv_rank *mv_self;

void mv_world_create(const mv_setup *setup);

#endif
