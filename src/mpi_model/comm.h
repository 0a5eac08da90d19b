/* Communicators. The members share one context; each sees it through an mv_comm of its own, of constant size. */
#ifndef MV_COMM_H
#define MV_COMM_H

#include "mpi_model/assertions.h"
#include "mpi_model/errors.h"
#include "mpi_model/group.h"

/* The program's messages and those inside collectives never meet. Each token has an inbox of its own. */
typedef enum mv_lane { MV_LANE_USER, MV_LANE_INNER, MV_LANES, MV_LANE_TOKEN } mv_lane;

/* Where the messages for one member meet its receives; see inbox.h. */
typedef struct mv_inbox {
    struct mv_context *context;
    mv_lane lane;
    mv_rank *owner;
    const mv_group *senders;                   /* whom the ranks in envelopes of the user lane refer to */
    mv_map queues;                             /* by pattern, once a search has had far to go */
    unsigned message_classes, receive_classes; /* a bit for each class of pattern under which they are queued */
    mv_list messages, receives;
    uint64_t posted;
    int named_receives;        /* how many of `receives` name their source */
    mv_map channels;           /* by envelope, those that only one end has opened; see channel.h */
    mv_assertions *assertions; /* of its owner, in the user lane; NULL until it has given a hint */
    void *note;                /* the driver's */
} mv_inbox;

/* Members are numbered through both sides: those of groups[0] first. */
typedef struct mv_context {
    int references;
    int member_count;
    mv_group *groups[2];             /* an intracommunicator has only the first */
    mv_inbox **inboxes;              /* for each member and lane, once used */
    mv_map meetings;                 /* the collectives under way, by their position in the order of calls */
    bool *tolerant;                  /* for each member: its handler is not fatal, or it has freed the communicator */
    struct mv_hosts *hosts[2];       /* how each group lies on hosts, once a collective has asked; one block each */
    struct mv_common_window *window; /* if it is a window's */
    mv_map reliances;                /* of the constructors under way, by their position; see failure.h */
    mv_list open_bridges;            /* see coll/bridges.c */
    uint32_t bridges;
    bool is_tied;       /* it has been looked at for that; see cohorts.h */
    struct mv_tie *tie; /* NULL if its members are of one cohort */
    uint64_t name;      /* for a driver that must know it again in another execution */
    bool revoked;
} mv_context;

/* Operations with that peer, as mv_exposure has it, have failed because of that process. */
typedef struct mv_loss {
    int peer, process;
} mv_loss;

typedef struct mv_comm {
    mv_object object;
    mv_context *context;
    int side, rank;
    mv_errhandler *errhandler;
    uint32_t collectives, recoveries; /* how many this member has called */
    struct mv_topology *topology;     /* NULL if it has none */
    mv_assertions *assertions;        /* those of its inbox */
    MPI_Request awaits;               /* if not 0, the MPI_Comm_idup that must complete before it is used */

    /* What this member knows of faults. */
    bool revoked;
    int acknowledged; /* so many of its rank's known_dead */
    MV_ARRAY(mv_loss) losses;
    struct mv_reliance *reliance; /* these two only during a constructor */
    struct mv_comm *relies_on;
} mv_comm;

/* Takes over the groups. The context starts with one reference for each member. */
mv_context *mv_context_new(mv_group *first, mv_group *second);
void mv_context_release(mv_context *context);
/* What the groups call the member: its process, or its endpoint. */
int mv_context_identity(const mv_context *context, int member);
int mv_context_process(const mv_context *context, int member);
mv_inbox *mv_context_inbox(mv_context *context, int member, mv_lane lane);
void mv_inbox_free(mv_inbox *inbox);

/* Takes over that member's reference to the context. */
mv_comm *mv_comm_new(mv_context *context, int side, int rank, mv_errhandler *errhandler);
void mv_comm_release(mv_comm *comm);
void mv_comm_set_handler(mv_comm *comm, mv_errhandler *errhandler);
/* The program has given its handle up; requests may still hold the communicator. */
void mv_comm_free(mv_comm *comm);
/* MPI_COMM_WORLD or MPI_COMM_SELF of a rank; NULL for any other handle. */
mv_comm *mv_comm_builtin(mv_rank *rank, MPI_Comm handle);

static inline bool mv_comm_is_inter(const mv_comm *comm) {
    return comm->context->groups[1] != 0;
}

static inline mv_group *mv_comm_group(const mv_comm *comm) {
    return comm->context->groups[comm->side];
}

/* What its group calls the member that holds it: a process, or an endpoint. */
static inline int mv_comm_identity(const mv_comm *comm) {
    return mv_group_process(mv_comm_group(comm), comm->rank);
}

/* The side that ranks in point-to-point calls refer to. */
static inline int mv_comm_peer_side(const mv_comm *comm) {
    return mv_comm_is_inter(comm) ? !comm->side : 0;
}

static inline mv_group *mv_comm_peers(const mv_comm *comm) {
    return comm->context->groups[mv_comm_peer_side(comm)];
}

static inline int mv_context_member(const mv_context *context, int side, int rank) {
    return side ? context->groups[0]->size + rank : rank;
}

static inline int mv_comm_member(const mv_comm *comm) {
    return mv_context_member(comm->context, comm->side, comm->rank);
}

static inline int mv_comm_peer_member(const mv_comm *comm, int rank) {
    return mv_context_member(comm->context, mv_comm_peer_side(comm), rank);
}

#endif
