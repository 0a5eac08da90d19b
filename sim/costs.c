#include "sim/costs.h"

#include "base/alloc.h"
#include "mpi_model/inbox.h"
#include "mpi_model/profile.h"
#include "runtime/job.h"

#include <stdlib.h>

typedef struct piece {
    double above; /* bytes */
    double fixed, per_byte;
} piece;

/* In order of size. The first piece also holds for all that is smaller. */
typedef MV_ARRAY(piece) piecewise;

static struct {
    bool follows_smpi;
    MPI_Count eager_limit, at_once_limit;
    piecewise send, isend, receive;
    double copy, test, iprobe;
    double chores[MV_CHORES];
} costs;

static piecewise read_pieces(const char *key) {
    piecewise pieces = {0};
    for (mv_field field = {0}; mv_job_next(key, &field);) {
        char *rest;
        double above = strtod(field.value, &rest), fixed = strtod(rest, &rest);
        MV_PUSH(pieces, (piece){above, fixed, strtod(rest, NULL)});
    }
    return pieces;
}

/* Negative if the user has given none. */
static void read_chores(void) {
    costs.chores[MV_WAITALL_FAST] = mv_job_number("waitall-fast", -1);
    costs.chores[MV_WAITALL_NULL] = mv_job_number("waitall-null", -1);
    costs.chores[MV_WAITALL_STATUSES] = mv_job_number("waitall-statuses", -1);
    costs.chores[MV_WAITALL_ALLOCATION] = mv_job_number("waitall-allocation", 0);
    costs.chores[MV_OTHER_COMPLETION] = mv_job_number("completion-cost", 0);
}

void mv_costs_configure(void) {
    costs.follows_smpi = mv_job_text("smpi-model") || mv_job_text("needs-simgrid-kernel");
    costs.eager_limit = (MPI_Count)mv_job_number("eager-limit", 65536);
    costs.at_once_limit = (MPI_Count)mv_job_number("at-once-limit", (double)costs.eager_limit);
    costs.send = read_pieces("send-overhead");
    costs.isend = read_pieces("isend-overhead");
    costs.receive = read_pieces("receive-overhead");
    costs.copy = mv_job_number("copy-cost", 0);
    costs.test = mv_job_number("test-cost", 0);
    costs.iprobe = mv_job_number("iprobe-cost", 0);
    read_chores();
}

bool mv_follows_smpi(void) {
    return costs.follows_smpi;
}

bool mv_is_eager(MPI_Count bytes, mv_send_mode mode) {
    return bytes < costs.eager_limit && mode != MV_SYNCHRONOUS;
}

bool mv_leaves_at_once(MPI_Count bytes, mv_send_mode mode) {
    return mv_is_eager(bytes, mode) && bytes < costs.at_once_limit;
}

void mv_describe_shipment(const mv_message *message, mv_shipment *shipment) {
    const mv_operation *send = message->send;
    shipment->sender = message->sender->id;
    shipment->receiver = message->inbox->owner->id;
    shipment->mode = message->mode;
    shipment->call = send && !send->parent ? &message->origin : NULL;
    if (!send || !mv_plan_move_of(send, &shipment->move))
        shipment->move = (mv_move){MV_MOVE_SEND, .bytes = message->bytes, .is_blocking = send && send->blocking};
}

static double overhead(const piecewise *pieces, MPI_Count bytes) {
    if (pieces->count == 0)
        return 0;
    const piece *found = &pieces->items[pieces->count - 1];
    while (found > pieces->items && (double)bytes <= found->above)
        found--;
    return MV_MAX(0, found->fixed + found->per_byte * (double)bytes);
}

static double cost_of_copy(MPI_Count bytes) {
    return costs.copy * (double)bytes;
}

bool mv_messages_have_costs(void) {
    return !costs.follows_smpi || costs.send.count || costs.isend.count || costs.receive.count || costs.copy > 0;
}

static bool is_copied(MPI_Count bytes, mv_send_mode mode) {
    return mv_is_eager(bytes, mode) || mode == MV_BUFFERED;
}

/* As in SMPI, MPI_Sendrecv counts as one, and a persistent send does not. */
static bool counts_as_isend(mv_function call) {
    switch (call) {
    case MV_FN_ISEND:
    case MV_FN_ISEND_C:
    case MV_FN_ISSEND:
    case MV_FN_ISSEND_C:
    case MV_FN_IBSEND:
    case MV_FN_IBSEND_C:
    case MV_FN_IRSEND:
    case MV_FN_IRSEND_C:
    case MV_FN_SENDRECV:
    case MV_FN_SENDRECV_C:
    case MV_FN_SENDRECV_REPLACE:
    case MV_FN_SENDRECV_REPLACE_C:
    case MV_FN_ISENDRECV:
    case MV_FN_ISENDRECV_C:
    case MV_FN_ISENDRECV_REPLACE:
    case MV_FN_ISENDRECV_REPLACE_C:
        return true;
    default:
        return false;
    }
}

/* A collective posts its sends without blocking. */
double mv_overhead_of_sending(const mv_shipment *shipment) {
    MPI_Count bytes = shipment->move.bytes;
    bool copied = is_copied(bytes, shipment->mode);
    double copy = copied ? cost_of_copy(bytes) : 0;
    if (shipment->call ? counts_as_isend(shipment->call->function) : costs.isend.count > 0)
        return overhead(&costs.isend, bytes) + copy;
    return copied || shipment->mode == MV_SYNCHRONOUS ? overhead(&costs.send, bytes) + copy : 0;
}

double mv_overhead_of_receiving(MPI_Count bytes, mv_send_mode mode) {
    return is_copied(bytes, mode) ? overhead(&costs.receive, bytes) + cost_of_copy(bytes) : 0;
}

/* The defaults were measured on MPICH 4.0.2, and say nothing of another library. */
double mv_cost_of_chore(mv_chore chore) {
    static const double in_mpich[MV_CHORES] = {
        [MV_WAITALL_FAST] = 10e-9, [MV_WAITALL_NULL] = 25e-9, [MV_WAITALL_STATUSES] = 27e-9};
    return costs.chores[chore] >= 0 ? costs.chores[chore] : mv_world.setup.profile->waitall_batch ? in_mpich[chore] : 0;
}

double mv_cost_of_poll(const mv_wait *wait) {
    return wait->rule == MV_PROBE ? costs.iprobe : costs.test;
}
