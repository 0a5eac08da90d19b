#include "mpi_model/failure.h"

#include "mpi_model/driver.h"
#include "mpi_model/endings.h"
#include "mpi_model/inbox.h"
#include "mpi_model/meeting.h"
#include "mpi_model/observer.h"

/* Faults that have happened may strike more than they did. */
static void note_wider_exposure(void) {
    if (mv_world.has_faults)
        mv_the_driver.alarm();
}

static void widen(mv_context **slot, mv_context *context) {
    if (*slot)
        return;
    *slot = context;
    context->references++;
    note_wider_exposure();
}

void mv_reliance_begin(mv_comm *comm, mv_comm *parent) {
    comm->reliance = mv_map_get(&comm->context->reliances, comm->collectives);
    if (!comm->reliance) {
        comm->reliance = MV_NEW(mv_reliance);
        *comm->reliance = (mv_reliance){.references = 1, .position = comm->collectives, .process = MV_NO_PEER};
        mv_map_put(&comm->context->reliances, comm->collectives, comm->reliance);
    }
    comm->relies_on = parent;
    if (parent)
        widen(&comm->reliance->parent, parent->context);
}

void mv_reliance_end(mv_comm *comm) {
    if (++comm->reliance->leavers == comm->context->member_count) {
        mv_map_remove(&comm->context->reliances, comm->reliance->position);
        mv_reliance_release(comm->reliance);
    }
    comm->reliance = NULL;
    comm->relies_on = NULL;
}

void mv_reliance_release(mv_reliance *reliance) {
    if (--reliance->references > 0)
        return;
    if (reliance->parent)
        mv_context_release(reliance->parent);
    if (reliance->members)
        mv_context_release(reliance->members);
    mv_free(reliance);
}

void mv_rely_on_process(mv_reliance *reliance, int process) {
    reliance->process = process;
    note_wider_exposure();
}

void mv_rely_on_members(mv_reliance *reliance, mv_context *members) {
    widen(&reliance->members, members);
}

inline mv_exposure mv_exposure_on(const mv_comm *comm, int peer) {
    return (mv_exposure){.context = comm->context,
                         .peer = peer >= 0 ? mv_context_process(comm->context, mv_comm_peer_member(comm, peer)) : peer,
                         .side = mv_comm_peer_side(comm),
                         .acknowledged = peer == MPI_ANY_SOURCE ? comm->acknowledged : 0,
                         .revocable = true,
                         .also = peer == MV_EVERY_MEMBER ? comm->reliance : NULL};
}

bool mv_context_has_process(mv_context *context, int process) {
    return mv_group_has_process(context->groups[0], process) ||
           (context->groups[1] && mv_group_has_process(context->groups[1], process));
}

bool mv_has_acknowledged(const mv_rank *rank, int acknowledged, int process) {
    for (int i = 0; i < acknowledged; i++)
        if (rank->known_dead.items[i] == process)
            return true;
    return acknowledged == MV_EVERY_DEATH;
}

bool mv_fault_strikes(int fault, const mv_rank *rank, const mv_exposure *exposure) {
    if (!exposure->context || fault == rank->id)
        return false;
    if (fault == MV_REVOCATION)
        return exposure->revocable;
    const mv_reliance *also = exposure->also;
    if (also && (fault == also->process || (also->members && mv_context_has_process(also->members, fault))))
        return true;
    if (exposure->peer != MPI_ANY_SOURCE && exposure->peer != MV_EVERY_MEMBER)
        return exposure->peer == fault;
    return !mv_has_acknowledged(rank, exposure->acknowledged, fault) &&
           (exposure->peer == MV_EVERY_MEMBER ? mv_context_has_process(exposure->context, fault)
                                              : mv_group_has_process(exposure->context->groups[exposure->side], fault));
}

bool mv_revocation_strikes(const mv_context *revoked, const mv_exposure *exposure) {
    const mv_reliance *also = exposure->also;
    return exposure->revocable &&
           (revoked == exposure->context || (also && (revoked == also->parent || revoked == also->members)));
}

static bool is_revoked(const mv_context *context) {
    return context && context->revoked;
}

bool mv_context_is_faulty(mv_context *context) {
    for (int i = 0; i < mv_world.dead.count; i++)
        if (mv_context_has_process(context, mv_world.dead.items[i]))
            return true;
    return context->revoked;
}

static void sound_alarm(void) {
    mv_world.has_faults = true;
    MV_NOTIFY(faulted, );
    mv_the_driver.alarm();
}

void mv_rank_die(mv_rank *rank) {
    rank->dead = true;
    MV_PUSH(mv_world.dead, rank->id);
    mv_meetings_note_death();
    sound_alarm();
}

void mv_sever(int a, int b) {
    for (int i = 0; i < mv_world.severed.count; i++)
        if (mv_world.severed.items[i].from == a && mv_world.severed.items[i].to == b)
            return;
    MV_PUSH(mv_world.severed, (mv_cut){a, b});
    MV_PUSH(mv_world.severed, (mv_cut){b, a});
    sound_alarm();
}

bool mv_context_is_severed(mv_context *context) {
    for (int i = 0; i < mv_world.severed.count; i++) {
        mv_cut cut = mv_world.severed.items[i];
        if (!mv_world.ranks[cut.from].dead && !mv_world.ranks[cut.to].dead &&
            mv_context_has_process(context, cut.from) && mv_context_has_process(context, cut.to))
            return true;
    }
    return false;
}

void mv_comm_revoke(mv_comm *comm) {
    if (comm->revoked)
        return;
    mv_the_driver.revoking(comm->context);
    comm->revoked = comm->context->revoked = true;
    sound_alarm();
}

void mv_operation_abandon(mv_operation *operation, int fault) {
    operation->abandoned = true;
    operation->fault = fault;
    if (operation->kind == MV_SENDING) {
        mv_message_end_loan(operation->message, false);
        operation->message->send = NULL;
    }
    if (operation->kind == MV_RECEIVING && operation->blocking && operation->exposure.peer == MPI_ANY_SOURCE)
        mv_inbox_withdraw_receive(operation->receive->inbox, operation->receive);
    mv_operation_announce(operation);
}

static bool find_fault(const mv_rank *rank, const mv_exposure *exposure, int *fault) {
    *fault = MV_REVOCATION;
    if (!exposure->context)
        return false;
    if (exposure->revocable &&
        (exposure->context->revoked ||
         (exposure->also && (is_revoked(exposure->also->parent) || is_revoked(exposure->also->members)))))
        return true;
    for (int i = 0; i < mv_world.dead.count; i++) {
        *fault = mv_world.dead.items[i];
        if (mv_fault_strikes(*fault, rank, exposure))
            return true;
    }
    for (int i = 0; i < mv_world.severed.count; i++) {
        mv_cut cut = mv_world.severed.items[i];
        bool is_collective = exposure->peer == MV_EVERY_MEMBER && exposure->revocable;
        *fault = cut.to;
        if ((cut.from == rank->id || (is_collective && mv_context_has_process(exposure->context, cut.from))) &&
            mv_fault_strikes(*fault, rank, exposure))
            return true;
    }
    return false;
}

void mv_wait_take_failures(mv_wait *wait) {
    int fault;
    if (!mv_world.has_faults)
        return;
    if (wait->rule == MV_PROBE && !mv_wait_can_end(wait))
        wait->interrupted = find_fault(wait->rank, &wait->exposure, &wait->fault);
    for (int i = 0; i < wait->count; i++) {
        mv_operation *operation = wait->operations[i];
        if (mv_operation_done(operation) || !find_fault(wait->rank, &operation->exposure, &fault))
            continue;
        if (mv_fault_only_interrupts(fault, &operation->exposure, operation->blocking)) {
            wait->interrupted = operation->interrupted = true;
            operation->fault = fault;
        } else {
            mv_operation_abandon(operation, fault);
        }
    }
}

void mv_learn_of_death(mv_rank *rank, int process) {
    if (!mv_has_acknowledged(rank, rank->known_dead.count, process))
        MV_PUSH(rank->known_dead, process);
}

/* ULFM requires this of a peer. For collectives it is what Open MPI does, and it keeps a search small. */
void mv_comm_learn(mv_comm *comm, mv_rank *rank, const mv_exposure *exposure, int fault) {
    int known;
    if (fault == MV_REVOCATION) {
        comm->revoked |= comm->context->revoked;
        if (comm->relies_on)
            comm->relies_on->revoked |= comm->relies_on->context->revoked;
        return;
    }
    mv_learn_of_death(rank, fault);
    if (exposure->also && !mv_context_has_process(comm->context, fault))
        return;
    if (exposure->peer != MPI_ANY_SOURCE && !mv_comm_knows_fault(comm, exposure, &known))
        MV_PUSH(comm->losses, (mv_loss){exposure->peer, fault});
}

bool mv_comm_knows_fault(const mv_comm *comm, const mv_exposure *exposure, int *fault) {
    *fault = MV_REVOCATION;
    for (int i = 0; !comm->revoked && i < comm->losses.count; i++) {
        *fault = comm->losses.items[i].process;
        if (comm->losses.items[i].peer == exposure->peer)
            return true;
    }
    return comm->revoked;
}
