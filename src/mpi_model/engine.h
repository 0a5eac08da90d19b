/* What the model asks of whoever drives it.
 *
 * The model says what MPI allows and never picks among it. When a message moves, whether a send is buffered, which
 * message a wildcard takes, when a wait returns and with what: an engine decides each, by simulated time or by search.
 * Members marked optional may be NULL. */
#ifndef MV_ENGINE_H
#define MV_ENGINE_H

#include "mpi_model/world.h"

struct mpiverse_loop;
struct mv_context;
struct mv_finding;
struct mv_meeting;
struct mv_message;
struct mv_operation;
struct mv_receive;

/* What a library does to complete requests. */
typedef enum mv_chore {
    MV_WAITALL_FAST,       /* for an entry of a batch of plain sends and receives, with statuses ignored */
    MV_WAITALL_NULL,       /* for one of any other batch with statuses ignored */
    MV_WAITALL_STATUSES,   /* for one that has a status */
    MV_WAITALL_ALLOCATION, /* for an array of more than one batch */
    MV_OTHER_COMPLETION,   /* for a request that any other wait or test completes */
    MV_CHORES
} mv_chore;

typedef struct mv_engine {
    /* Carries a new message. In its own time the engine calls mv_message_arrive, mv_message_deliver and
     * mv_message_release, once each; messages between two ranks arrive in the order in which they were sent. */
    void (*send)(struct mv_message *message);
    /* Optional. A receive is about to enter its inbox. */
    void (*post)(struct mv_receive *receive);
    /* Optional; the default is yes. MPI allows this pair to match: shall it, now? An engine that says no makes the
     * match, or another, later with mv_inbox_match. */
    bool (*may_match)(struct mv_receive *receive, struct mv_message *message);
    void (*matched)(struct mv_message *message);
    /* Optional. The running rank enters a collective. The engine may put a hold on the operation. */
    void (*join)(struct mv_operation *operation, struct mv_meeting *meeting);
    /* Optional. An operation other than a step of a collective is done; and again if it was abandoned, and would
     * have been done now. */
    void (*completed)(struct mv_operation *operation);
    /* Optional. The running rank is about to cancel the operation, which succeeds unless it has been matched. The
     * engine may block the rank first. */
    void (*cancelling)(struct mv_operation *operation);
    /* Optional; the default is whether it is done. Can the running rank rely on this send being over? */
    bool (*surely_done)(const struct mv_operation *operation);

    /* Under audit. Names the running rank's present; and says whether that rank has left such a moment before anything
     * that the running one now follows. */
    int (*moment)(void);
    bool (*is_past)(int moment);
    /* Under audit. Two atomic accesses could take effect in another order, which is no choice of the engine's. */
    void (*leaves_order_open)(void);
    /* Under mv_setup.direct. The running rank issues an atomic operation: shall it take effect only when it must? */
    bool (*delays)(int *ticket);
    /* Under mv_setup.direct. Another rank's operation could take effect before the one with that ticket, which may be
     * 0. */
    void (*overtaken)(int ticket);
    /* Optional. No more than so many bytes are allocated from that address on. */
    size_t (*room_at)(const void *address);
    /* Optional. A window has been made; and it is about to be freed. The bytes are those that all its members can load
     * and store, and none unless it is a shared one. */
    void (*begin_sharing)(void *start, size_t bytes);
    void (*end_sharing)(void *start, size_t bytes);
    /* Optional. The running rank has changed that rank's window. */
    void (*disturb)(mv_rank *rank);
    /* Optional. The running rank may be in a loop that ends only when another has changed some memory. An engine whose
     * ranks never wait for an operation on a window needs this. */
    void (*give_way)(void);

    /* Optional. The running rank is about to start an operation on that communicator, or to revoke it. */
    void (*starting)(struct mv_context *context);
    void (*revoking)(struct mv_context *context);
    /* Optional. A rank has died, two are severed, or a communicator is revoked. */
    void (*alarm)(void);
    /* Optional; the default is no. Libraries answer the running rank in one of two ways: shall it be the second? */
    bool (*prefers_other)(void);

    /* Blocks the running rank until the engine has picked one of the ways in which the wait may end, and has marked
     * it. False is a miss. */
    bool (*await)(struct mv_wait *wait);
    /* Optional. The running rank does that so many times, after its next wait in this call if there is one. */
    void (*charge)(mv_chore chore, int times);
    /* The rank's wait may have gained a way to end. */
    void (*wake)(mv_rank *rank);
    /* Runs `task` with the rank's own memory in place, whichever rank is running. */
    void (*visit)(mv_rank *rank, void (*task)(void *), void *argument);

    /* Optional. The running rank leaves its own code for a call that is more than a query, and comes back. */
    void (*begin_call)(void);
    void (*end_call)(void);
    /* Optional. The running rank is done with MPI; the engine may hold it until the others are. */
    void (*finalizing)(void);
    double (*read_clock)(void);
    void (*compute)(double flops);
    /* Optional. As much computation as takes that long on this machine, or else on the rank's host. */
    void (*compute_for)(double seconds, bool on_this_machine);
    /* Optional; the default is `has_more`. Shall a sampled loop run a further iteration? */
    bool (*sample)(struct mpiverse_loop *loop, bool has_more);

    /* Optional. A Waitall, a Waitsome or their test has this result, or has it in a status. It is a literal. */
    void (*covered)(const mv_origin *call, bool is_status, const char *result);
    void (*report)(const struct mv_finding *finding);
    /* The running rank cannot go on; a finding has said why. */
    __attribute__((noreturn)) void (*halt)(void);
} mv_engine;

static inline const mv_engine *mv_the_engine(void) {
    return mv_world.setup.engine;
}

#endif
