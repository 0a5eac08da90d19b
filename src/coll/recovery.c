#include "coll/recovery.h"

#include "coll/terms.h"
#include "mpi_model/driver.h"
#include "mpi_model/failure.h"

/* What the members leave at the meeting. Those count as lost that died before they entered, or that another knew to be
 * dead when it entered. */
typedef struct minutes {
    bool closed;
    int flags[2];       /* for each side */
    int unacknowledged; /* a lost process that some survivor has not acknowledged, or -1 */
    mv_context *shrunk;
    MV_ARRAY(int) lost;
    struct voice {
        int flag, known, acknowledged;
        int new_rank;
    } members[];
} minutes;

typedef struct recovery {
    mv_request request;
    mv_operation operation;
    mv_function family;
    struct voice said;
    int *flag;
    mv_comm **shrunk;
} recovery;

static int start(mv_call *call, mv_request *request) {
    recovery *self = (recovery *)request;
    mv_comm *comm = request->comm;
    mv_meeting *meeting = self->operation.meeting = mv_meeting_enter(comm, comm->recoveries++, MV_RECOVERY_ROUND);
    self->operation.kind = MV_COLLECTIVE;
    self->operation.exposure = (mv_exposure){.context = comm->context, .peer = MV_NO_PEER};
    self->operation.holds = 1;
    if (mv_context_is_severed(comm->context))
        mv_unsupported(call, "agreement among ranks that live, but that a broken link keeps apart");
    if (!meeting->shared)
        meeting->shared = mv_alloc_zeroed(offsetof(minutes, members[comm->context->member_count]));
    ((minutes *)meeting->shared)->members[mv_comm_member(comm)] = self->said;
    mv_terms_announce(mv_terms_new(self->family, comm), meeting, request);
    mv_the_driver.join(&self->operation, meeting);
    mv_meeting_await_survivors(meeting, &self->operation);
    return MPI_SUCCESS;
}

static const mv_rank *rank_of(const mv_meeting *meeting, int member) {
    return &mv_world.ranks[mv_context_process(meeting->context, member)];
}

static bool is_lost(const mv_meeting *meeting, int member) {
    const minutes *book = meeting->shared;
    const mv_rank *rank = rank_of(meeting, member);
    bool lost = !meeting->present[member];
    for (int other = 0; !lost && rank->dead && other < meeting->context->member_count; other++)
        lost = mv_has_acknowledged(rank_of(meeting, other), book->members[other].known, rank->id);
    return lost;
}

static mv_group *survivors_on(const mv_meeting *meeting, int side) {
    minutes *book = meeting->shared;
    const mv_group *old = meeting->context->groups[side];
    int *members = MV_NEW_ARRAY(int, old->size), count = 0;
    book->flags[side] = ~0;
    for (int rank = 0; rank < old->size; rank++) {
        int member = mv_context_member(meeting->context, side, rank);
        book->members[member].new_rank = is_lost(meeting, member) ? -1 : count;
        book->flags[side] &= meeting->present[member] ? book->members[member].flag : ~0;
        if (book->members[member].new_rank < 0)
            MV_PUSH(book->lost, rank_of(meeting, member)->id);
        else
            members[count++] = mv_group_process(old, rank);
    }
    return mv_group_new(members, count);
}

static void close_minutes(const mv_meeting *meeting, bool shrinks) {
    minutes *book = meeting->shared;
    mv_group *first = survivors_on(meeting, 0), *second = meeting->context->groups[1] ? survivors_on(meeting, 1) : NULL;
    book->closed = true;
    book->unacknowledged = -1;
    for (const int *lost = book->lost.items; lost < book->lost.items + book->lost.count; lost++)
        for (int member = 0; member < meeting->context->member_count; member++)
            if (book->members[member].new_rank >= 0 &&
                !mv_has_acknowledged(rank_of(meeting, member), book->members[member].acknowledged, *lost))
                book->unacknowledged = *lost;
    if (shrinks && first->size > 0 && (!second || second->size > 0)) {
        book->shrunk = mv_context_new(first, second);
        return;
    }
    mv_group_release(first);
    if (second)
        mv_group_release(second);
}

static int report(mv_call *call, mv_request *request, MPI_Status *status) {
    (void)status;
    const recovery *self = (recovery *)request;
    const mv_comm *comm = request->comm;
    const minutes *book = self->operation.meeting->shared;
    if (!book->closed)
        close_minutes(self->operation.meeting, self->shrunk != NULL);
    for (int i = 0; i < book->lost.count; i++)
        mv_learn_of_death(call->rank, book->lost.items[i]);
    if (self->shrunk) {
        int rank = book->members[mv_comm_member(comm)].new_rank;
        *self->shrunk = book->shrunk ? mv_comm_new(book->shrunk, comm->side, rank, comm->errhandler) : NULL;
        return MPI_SUCCESS;
    }
    *self->flag = book->flags[mv_comm_peer_side(comm)];
    if (book->unacknowledged < 0)
        return MPI_SUCCESS;
    return mv_fail(call, MPIX_ERR_PROC_FAILED, "rank %d has died, and not every survivor had acknowledged that",
                   book->unacknowledged);
}

static int retire(mv_request *request) {
    mv_meeting_leave(request->operation->meeting);
    return MPI_SUCCESS;
}

static int recover(mv_call *call, mv_comm *comm, int *flag, mv_comm **shrunk, mv_launch launch) {
    static const mv_request_class class = {.start = start, .report = report, .retire = retire};
    recovery *self = mv_request_new(call, &class, sizeof *self, offsetof(recovery, operation), comm);
    self->family = call->origin.function;
    self->said = (struct voice){flag ? *flag : 0, call->rank->known_dead.count, comm->acknowledged, 0};
    self->flag = flag;
    self->shrunk = shrunk;
    return mv_request_launch(call, &self->request, launch, MPI_STATUS_IGNORE);
}

int mv_agree(mv_call *call, mv_comm *comm, int *flag, mv_launch launch) {
    return recover(call, comm, flag, NULL, launch);
}

mv_comm *mv_shrink(mv_call *call, mv_comm *comm) {
    mv_comm *shrunk = NULL;
    recover(call, comm, NULL, &shrunk, (mv_launch){.form = MV_BLOCKING});
    return shrunk;
}
