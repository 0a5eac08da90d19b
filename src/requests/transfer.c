#include "requests/transfer.h"

#include "mpi_model/driver.h"
#include "mpi_model/elements.h"
#include "mpi_model/failure.h"
#include "mpi_model/inbox.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"
#include "mpi_model/profile.h"
#include "mpi_model/status.h"
#include "requests/attached_buffer.h"

/* From this size on, libraries too read a send's buffer only when the data leaves. */
enum { NEVER_EAGER = 64 << 10 };

typedef struct transfer_request {
    mv_request request;
    mv_transfer transfer;
    mv_send_mode mode;
    bool is_replaced;   /* the send's buffer is also that of a receive */
    mv_receive receive; /* a send has only its operation; see receive_of */
} transfer_request;

static void *new_request(mv_call *call, const mv_request_class *class, size_t bytes, const mv_transfer *transfer) {
    transfer_request *self =
        mv_request_new(call, class, bytes, offsetof(transfer_request, receive.operation), transfer->comm);
    self->transfer = *transfer;
    mv_object_retain(&transfer->data.type->object);
    return self;
}

static void destroy(mv_request *request) {
    mv_datatype_release(((transfer_request *)request)->transfer.data.type);
}

static void list_memory(mv_request *request) {
    const mv_transfer *transfer = &((transfer_request *)request)->transfer;
    if (transfer->peer != MPI_PROC_NULL)
        mv_request_keeps_buffer(request, &transfer->data);
}

/* The program's buffer, if the data can stay there until the send is done. */
static char *lendable(const mv_data *data) {
    MPI_Count bytes = mv_data_bytes(data);
    char *run = bytes >= NEVER_EAGER ? mv_data_as_run(data) : NULL;
    return run && mv_the_driver.can_reach(run, (size_t)bytes) ? run : NULL;
}

static mv_message *compose(const mv_transfer *transfer, mv_send_mode mode, char *lent) {
    const mv_comm *comm = transfer->comm;
    mv_inbox *inbox = mv_context_inbox(comm->context, mv_comm_peer_member(comm, transfer->peer), MV_LANE_USER);
    mv_message *message =
        mv_message_new(inbox, (mv_envelope){comm->rank, transfer->tag}, mv_data_bytes(&transfer->data), lent != NULL);
    message->mode = mode;
    message->asserted = mv_asserted_now(comm->assertions);
    message->type = transfer->data.type;
    mv_object_retain(&message->type->object);
    if (lent)
        mv_message_lend(message, lent);
    else
        mv_pack(&transfer->data, message->payload);
    return message;
}

static int start_send(mv_call *call, mv_request *request) {
    transfer_request *self = (transfer_request *)request;
    if (self->transfer.peer == MPI_PROC_NULL) {
        mv_request_done_at_once(request);
        return MPI_SUCCESS;
    }
    if (!mv_request_expose(request, self->transfer.peer))
        return MPI_SUCCESS;
    mv_attached_buffer *buffer = self->mode == MV_BUFFERED
                                     ? mv_attached_buffer_for(call, request->comm, mv_data_bytes(&self->transfer.data))
                                     : NULL;
    if (self->mode == MV_BUFFERED && !buffer)
        return call->error;
    MV_NOTIFY(buffer_taken, request, &self->transfer.data, false);
    mv_message *message =
        compose(&self->transfer, self->mode, buffer || self->is_replaced ? NULL : lendable(&self->transfer.data));
    if (buffer)
        mv_attached_buffer_send(buffer, message, request->operation);
    else
        mv_message_send(message, request->operation);
    return MPI_SUCCESS;
}

/* The standard defines no field of a send's status but the cancelled bit. */
int mv_report_send(mv_call *call, const mv_operation *send, const mv_transfer *transfer, MPI_Status *status) {
    if (status != MPI_STATUS_IGNORE)
        mv_status_set_hidden(status, 0, send->cancelled && !send->abandoned);
    if (!send->error || !call)
        return MPI_SUCCESS;
    return mv_fail(call, send->error, "the transfer to rank %d with tag %d has failed", transfer->peer, transfer->tag);
}

static int report_send(mv_call *call, mv_request *request, MPI_Status *status) {
    return mv_report_send(call, request->operation, &((transfer_request *)request)->transfer, status);
}

int mv_retire_send(mv_request *request) {
    if (request->operation->kind == MV_SENDING)
        mv_message_unref(request->operation->message);
    return MPI_SUCCESS;
}

mv_request *mv_send_request(mv_call *call, const mv_transfer *transfer, mv_send_mode mode) {
    static const mv_request_class class = {start_send, report_send, mv_retire_send, .destroy = destroy,
                                           .list_memory = list_memory};
    transfer_request *self = new_request(call, &class, offsetof(transfer_request, receive.inbox), transfer);
    self->mode = mode;
    return &self->request;
}

/* Nothing could tell that a send has no request, or that one which is done has not been waited for. */
static bool needs_no_request(const mv_call *call, const mv_transfer *transfer) {
    return mv_the_driver.skips_done_sends && !mv_world.has_faults && !call->rank->thread &&
           transfer->peer != MPI_PROC_NULL && !MV_IS_OBSERVED(buffer_taken) && !MV_IS_OBSERVED(finished);
}

int mv_send_blocking(mv_call *call, const mv_transfer *transfer) {
    if (!needs_no_request(call, transfer))
        return mv_request_launch(call, mv_send_request(call, transfer, MV_STANDARD), (mv_launch){.form = MV_BLOCKING},
                                 MPI_STATUS_IGNORE);
    mv_operation send = {.rank = call->rank, .origin = &call->origin, .blocking = true};
    mv_the_driver.starting(transfer->comm->context);
    mv_message_send(compose(transfer, MV_STANDARD, lendable(&transfer->data)), &send);
    if (!mv_operation_done(&send)) {
        send.exposure = mv_exposure_on(transfer->comm, transfer->peer);
        send.tolerated = !transfer->comm->errhandler->fatal;
        mv_await_one(&send);
    }
    mv_message_unref(send.message);
    if (send.abandoned)
        return mv_fail_by_fault(call, transfer->comm, &send.exposure, send.fault);
    return mv_report_send(call, &send, transfer, MPI_STATUS_IGNORE);
}

static mv_receive *receive_of(const mv_request *request) {
    return MV_CONTAINER(request->operation, mv_receive, operation);
}

static void post(mv_receive *receive, const mv_transfer *transfer) {
    receive->inbox = mv_context_inbox(transfer->comm->context, mv_comm_member(transfer->comm), MV_LANE_USER);
    receive->pattern = (mv_envelope){transfer->peer, transfer->tag};
    receive->capacity = mv_data_bytes(&transfer->data);
    receive->type = transfer->data.type;
    receive->buffer = &transfer->data;
    mv_receive_post(receive);
}

/* A receive from a rank that is known to be lost still uses its message up, or probes would find that for ever. */
static void post_unseen(const mv_request *request, const mv_transfer *transfer) {
    mv_receive *unseen = mv_copy(receive_of(request), sizeof *unseen);
    unseen->operation.origin = mv_copy(&request->object.origin, sizeof(mv_origin));
    transfer->comm->context->references++;
    post(unseen, transfer);
}

static int start_receive(mv_call *call, mv_request *request) {
    (void)call;
    const mv_transfer *transfer = &((transfer_request *)request)->transfer;
    if (transfer->peer == MPI_PROC_NULL) {
        mv_request_done_at_once(request);
    } else if (mv_request_expose(request, transfer->peer)) {
        MV_NOTIFY(buffer_taken, request, &transfer->data, true);
        post(receive_of(request), transfer);
    } else if (request->operation->fault != MV_REVOCATION) {
        post_unseen(request, transfer);
    }
    return MPI_SUCCESS;
}

int mv_fail_receive(mv_call *call, const mv_receive *receive) {
    const mv_message *message = receive->message;
    if (message->fails_receive)
        return mv_fail(call, MPI_ERR_OTHER, "the transfer from rank %d with tag %d has failed",
                       message->envelope.source, message->envelope.tag);
    if (!call->related.state) {
        call->related.rank = message->sender->id;
        call->related.state = "sent the message with";
        call->related.origin = message->origin;
    }
    return mv_fail(call, MPI_ERR_TRUNCATE,
                   "the message from rank %d with tag %d has %ld bytes, and %s has room for %ld",
                   message->envelope.source, message->envelope.tag, message->bytes,
                   mv_origin_name(receive->operation.origin), receive->capacity);
}

static bool is_rejected_as_split(const mv_datatype *type, MPI_Count bytes) {
    bool has_gaps = !type->dense || mv_extent(type) != type->size;
    return has_gaps && bytes > 0 && mv_world.setup.profile->rejects_split_element &&
           !mv_signature_of_prefix(type, bytes, &(mv_signature){0});
}

static int report_receive(mv_call *call, mv_request *request, MPI_Status *status) {
    const transfer_request *self = (transfer_request *)request;
    const mv_receive *receive = receive_of(request);
    const mv_message *message = receive->message;
    if (request->operation->abandoned) {
        bool was_matched = message && request->operation->kind == MV_RECEIVING;
        mv_status_set(status, was_matched ? message->envelope.source : self->transfer.peer, self->transfer.tag, 0);
        return MPI_SUCCESS;
    }
    if (!message) {
        bool cancelled = request->operation->cancelled;
        mv_status_set(status, cancelled ? MPI_ANY_SOURCE : MPI_PROC_NULL, MPI_ANY_TAG, 0);
        if (status != MPI_STATUS_IGNORE)
            mv_status_set_hidden(status, 0, cancelled);
        return MPI_SUCCESS;
    }
    MPI_Count bytes = message->fails_receive ? 0 : MV_MIN(message->bytes, receive->capacity);
    if (!request->reported && message->payload)
        mv_unpack(&self->transfer.data, message->payload, bytes);
    mv_status_set(status, message->envelope.source, message->envelope.tag, bytes);
    if (call && bytes < receive->capacity && is_rejected_as_split(self->transfer.data.type, bytes))
        return mv_fail(call, MPI_ERR_TYPE,
                       "the message from rank %d has %ld bytes, and ends inside a basic element of the datatype",
                       message->envelope.source, bytes);
    return request->operation->error && call ? mv_fail_receive(call, receive) : MPI_SUCCESS;
}

static int retire_receive(mv_request *request) {
    mv_receive *receive = receive_of(request);
    if (receive->message)
        mv_message_unref(receive->message);
    receive->message = NULL;
    return MPI_SUCCESS;
}

mv_request *mv_receive_request(mv_call *call, const mv_transfer *transfer) {
    static const mv_request_class class = {start_receive, report_receive, retire_receive, .destroy = destroy,
                                           .list_memory = list_memory};
    return new_request(call, &class, sizeof(transfer_request), transfer);
}

mv_request *mv_claimed_receive_request(mv_call *call, const mv_data *data, mv_claim *claim) {
    mv_envelope envelope = claim->message->envelope;
    mv_request *request = mv_receive_request(call, &(mv_transfer){claim->comm, *data, envelope.source, envelope.tag});
    receive_of(request)->message = claim->message;
    mv_handles_remove(&call->rank->handles, &claim->object);
    mv_comm_release(claim->comm);
    mv_free(claim);
    return request;
}

static mv_request *send_beside(mv_call *call, const mv_transfer *out, const mv_transfer *in) {
    mv_request *send = mv_send_request(call, out, MV_STANDARD);
    ((transfer_request *)send)->is_replaced = out->data.address == in->data.address;
    return send;
}

int mv_send_and_receive(mv_call *call, const mv_transfer *out, const mv_transfer *in, MPI_Status *status) {
    mv_request *send = send_beside(call, out, in), *receive = mv_receive_request(call, in);
    mv_request_start(call, send);
    mv_request_start(call, receive);
    mv_operation *both[] = {mv_request_awaited(send), mv_request_awaited(receive)};
    mv_await(&(mv_wait){.rule = MV_ALL, .count = 2, .operations = both});
    int send_error = mv_request_finish(call, send, NULL, MPI_STATUS_IGNORE);
    int receive_error = mv_request_finish(call, receive, NULL, status);
    return receive_error ? receive_error : send_error;
}

int mv_start_send_and_receive(mv_call *call, const mv_transfer *out, const mv_transfer *in, bool replaces,
                              mv_launch launch) {
    mv_request *send = send_beside(call, out, in), *receive = mv_receive_request(call, in);
    send->form = launch.form;
    mv_request_start(call, send);
    MV_NOTIFY(buffers_returned, send, NULL); /* the request that the program holds guards both buffers */
    receive->companion = send;
    int error = mv_request_launch(call, receive, launch, MPI_STATUS_IGNORE);
    if (send->operation->kind == MV_SENDING && (!replaces || in->peer == MPI_PROC_NULL))
        MV_NOTIFY(buffer_taken, receive, &out->data, false);
    return error;
}
