/* The ranks of one execution, and what they share. */
#ifndef MV_WORLD_H
#define MV_WORLD_H

#include "base/alloc.h"
#include "base/list.h"
#include "base/map.h"
#include "mpi_model/handles.h"
#include "wire/algorithms.h"

typedef enum mv_phase { MV_BEFORE_INIT, MV_INITIALIZED, MV_FINALIZED } mv_phase;

/* What a call has given with MPI_ERR_IN_STATUS. */
typedef struct mv_statuses {
    mv_origin origin;
    bool ignored;
    int count;
    struct {
        mv_function started_by;
        const char *status; /* the name of a class; NULL if the entry got none */
        const char *handle; /* "live", "null" or "inactive" */
    } entries[];
} mv_statuses;

/* Processes that were started together, and so share an MPI_COMM_WORLD; see cohorts.h. */
typedef struct mv_cohort {
    int first, size;
    struct mv_context *world;
    int finalizing; /* so many have come to MPI_Finalize, or have ended without */
    MV_ARRAY(struct mv_tie *) ties;
    unsigned walk; /* the latest along ties that has reached it */
    int *census;   /* NULL, or each member's place on its node, and then how many each node has */

    /* Of a spawned one. */
    struct mv_context *with_parents; /* NULL in the one that was launched */
    int spawner, ordinal;            /* the root of the call, and how many it had spawned before */
    mv_origin origin;
    int initial_handler;
} mv_cohort;

typedef struct mv_rank {
    int id;
    int spawns;        /* of which it was the root */
    mv_cohort *cohort; /* NULL while a replay only keeps the number free for it */
    int parent;        /* the handle that MPI_Comm_get_parent gives, until that is freed */
    bool is_pinned;    /* to the host that its spawner has named */
    mv_phase phase;    /* of MPI_Init and MPI_Finalize */
    int sessions;      /* that are open */
    int thread_level;
    int thread, main_thread; /* 1 + the number of the current one, and of the one that has called MPI_Init; 0 while it
                                has no others */
    mv_list listeners;       /* calls that wait for those of its other threads */
    int comms;               /* that it has made and still holds, with those of its windows */
    mv_handles handles;
    struct mv_comm *world, *self;
    struct mv_call *call; /* the innermost call that its current thread is in */
    struct mv_wait *wait; /* what it is blocked on */
    mv_origin last;       /* the latest call that was more than a query */
    uint64_t changes;     /* calls that may have changed the library's state: not queries, nor polls that missed */
    struct {
        size_t count, bytes;
        const struct mv_message *sample; /* one that has lasted; may be NULL */
    } sent;                              /* the program's messages that are still kept */
    struct mv_error_texts *error_texts;
    struct mv_errhandler *file_errhandler;      /* of MPI_FILE_NULL, once it is set */
    struct mv_info *datareps;                   /* its keys are the names that the program has registered */
    struct mv_attached_buffer *attached_buffer; /* the first of a list */
    struct mv_tools *tools;
    struct mv_busy_buffer *busy_buffers[3]; /* in flight: read, written, and of freed sends; see audit/buffers.c */
    uint64_t guards_made;
    size_t patterned_bytes;
    bool has_overrun;                        /* it has named more memory than it has, which a pattern would destroy */
    MV_ARRAY(struct mv_exposed) exposed;     /* see audit/races.c */
    MV_ARRAY(struct mv_unsettled) atomics;   /* that it has issued, with all that are not complete; see atomics.h */
    MV_ARRAY(struct mv_postponed) postponed; /* see postponed.h */
    int atomics_issued;
    bool is_taking_turn; /* for an atomic operation */
    MV_ARRAY(struct mv_callbacks *) request_classes;
    MV_ARRAY(struct mv_user_error) user_errors;
    mv_map annexes;       /* by handle; see annex.h */
    mv_map memory_blocks; /* from MPI_Alloc_mem, by address */

    bool dead;
    bool has_tolerated;       /* tolerant_comms has been above 0 */
    int tolerant_comms;       /* with other members, and a handler that is not fatal */
    MV_ARRAY(int) known_dead; /* processes, in the order in which it has learnt of them */
    mv_statuses *statuses;    /* the latest */
} mv_rank;

/* What the user has asked of a collective; all zeroes is nothing. */
typedef struct mv_forced {
    mv_selector selector;
    mv_method methods[2]; /* within a group, and between two */
} mv_forced;

typedef struct mv_setup {
    int size; /* the processes so far; it grows with each spawn */
    const struct mv_profile *profile;
    bool profile_follows_library; /* the user has named none */
    int *host_of;                 /* for each process, an index into host_names */
    const char *const *host_names;
    int launched; /* the size at first */
    int room;     /* the most that the size can become in this execution */
    int universe; /* MPI_UNIVERSE_SIZE */
    int spare_slots;
    /* Spawned processes take these slots in turn, then those of the launched ones, and so on. */
    const int *host_of_spare;
    mv_forced forced[MV_COLLECTIVES];
} mv_setup;

/* One process can no longer reach another; see mv_sever. */
typedef struct mv_cut {
    int from, to;
} mv_cut;

typedef struct mv_world_state {
    mv_setup setup;
    mv_rank *ranks;
    struct mv_context *context; /* of the first MPI_COMM_WORLD */
    mv_cohort launched;
    unsigned walks;               /* see cohorts.c */
    struct mv_ports *ports;       /* see dynamic/ports.h */
    struct mv_services *services; /* see dynamic/services.h */
    mv_list advancing_plans;      /* see plan.c */
    mv_list foundings;            /* see founding.h */
    MV_ARRAY(int) endpoints;      /* the process of each; see group.h */
    bool knows_tag_bound;         /* some rank has asked for MPI_TAG_UB */
    mv_map warned;                /* a set of call sites */

    const mv_rank *first_to_initialize, *first_to_abstain; /* the second has exited without using MPI */
    mv_origin initialization;
    int abstainers;

    bool has_faults; /* a death, a cut or a revocation has happened */
    MV_ARRAY(int) dead;
    MV_ARRAY(mv_cut) severed;
    mv_list recoveries; /* meetings that wait for survivors */
} mv_world_state;

extern mv_world_state mv_world;
/* The rank whose code is running. Drivers set it. */
extern mv_rank *mv_self;

/* A zeroed array with an item for each process, those that are yet to be spawned included. It is never freed. */
#define MV_PER_RANK(type) MV_NEW_SPARSE(type, mv_world.setup.room)

static inline bool mv_rank_is_in_mpi(const mv_rank *rank) {
    return rank->phase == MV_INITIALIZED || rank->sessions > 0;
}

/* Its latest call, but for those that are allowed at any time, has ended its use of MPI. */
static inline bool mv_rank_has_left_mpi(const mv_rank *rank) {
    return !mv_rank_is_in_mpi(rank) && (rank->phase == MV_FINALIZED || rank->last.function == MV_FN_SESSION_FINALIZE);
}

#endif
