#include "requests/partitioned.h"

#include "mpi_model/channel.h"
#include "mpi_model/driver.h"
#include "mpi_model/inbox.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"
#include "mpi_model/status.h"

#include <string.h>

/* The tag of the first notice, which tells the receiver how the sender has divided its buffer. Those of partitions
 * follow, and count on through all starts. */
enum { LAYOUT_TAG };

typedef struct layout {
    int partitions;
    MPI_Count bytes; /* of each */
} layout;

typedef struct partitioned {
    mv_request request;
    mv_receive receive; /* a send uses only its operation, which is local until every partition is ready */
    mv_transfer transfer;
    mv_channel *channel; /* NULL with MPI_PROC_NULL */
    layout own;
    int starts;
    bool *handled; /* for each partition: it is ready, or the program has it */
    int handled_count;

    mv_message *message; /* that is being filled */

    mv_request *keepers; /* under audit, one for each partition, so that its guard can be lifted by itself */
    mv_receive *layout_notice;
    const layout *senders; /* once the program has waited for that notice */
    mv_receive *notices;   /* of this start, once they are asked for. The driver may hold them for good. */
} partitioned;

static mv_data data_of(const partitioned *self, int partition) {
    const mv_data *all = &self->transfer.data;
    MPI_Count count = all->count / self->own.partitions;
    return (mv_data){mv_offset(all->address, partition * count * mv_extent(all->type)), count, all->type};
}

static int tag_of_notice(const partitioned *self, const layout *senders, int partition) {
    return LAYOUT_TAG + 1 + (self->starts - 1) * senders->partitions + partition;
}

/* False if nothing is to move. */
static bool begin(partitioned *self) {
    memset(self->handled, false, (size_t)self->own.partitions);
    self->handled_count = 0;
    self->starts++;
    if (!self->channel)
        mv_request_done_at_once(&self->request);
    return self->channel && mv_request_expose(&self->request, self->transfer.peer);
}

static void send_notice(const partitioned *self, int tag, const void *payload, MPI_Count bytes) {
    mv_operation *send = MV_NEW(mv_operation);
    *send = (mv_operation){.rank = self->request.rank, .origin = &self->request.object.origin};
    mv_message *notice =
        mv_message_new(self->channel->notices, (mv_envelope){self->request.comm->rank, tag}, bytes, false);
    memcpy(notice->payload, payload, (size_t)bytes);
    mv_message_send(notice, send);
}

static void send_if_all_ready(partitioned *self) {
    if (self->handled_count < self->own.partitions)
        return;
    mv_message *message = self->message;
    self->message = NULL;
    self->channel->unreceived++;
    self->request.operation->purpose = NULL;
    mv_message_send(message, self->request.operation);
}

static int start_send(mv_call *call, mv_request *request) {
    (void)call;
    partitioned *self = (partitioned *)request;
    if (!begin(self))
        return MPI_SUCCESS;
    if (mv_the_driver.choose(MV_DELIVER_PARTITIONS_EARLY) && self->starts == 1)
        send_notice(self, LAYOUT_TAG, &self->own, sizeof self->own);
    self->message = mv_message_new(self->channel->wholes, (mv_envelope){request->comm->rank, self->transfer.tag},
                                   mv_data_bytes(&self->transfer.data), false);
    self->message->type = self->transfer.data.type;
    mv_object_retain(&self->message->type->object);
    request->operation->holds = 1;
    request->operation->purpose = "for a partitioned send of which it has not made every partition ready";
    return MPI_SUCCESS;
}

int mv_partition_ready(mv_call *call, mv_request *request, int partition) {
    partitioned *self = (partitioned *)request;
    if (self->handled[partition])
        return mv_fail(call, MPI_ERR_ARG, "partition %d has been made ready already", partition);
    self->handled[partition] = true;
    if (!self->message || request->operation->abandoned)
        return MPI_SUCCESS;
    mv_data data = data_of(self, partition);
    char *packed = self->message->payload + partition * self->own.bytes;
    mv_the_driver.starting(request->comm->context);
    MV_NOTIFY(buffer_taken, request, &data, false);
    mv_pack(&data, packed);
    if (mv_the_driver.choose(MV_DELIVER_PARTITIONS_EARLY))
        send_notice(self, tag_of_notice(self, &self->own, partition), packed, self->own.bytes);
    self->handled_count++;
    send_if_all_ready(self);
    return MPI_SUCCESS;
}

static int report_send(mv_call *call, mv_request *request, MPI_Status *status) {
    return mv_report_send(call, request->operation, &((partitioned *)request)->transfer, status);
}

static mv_receive *receive_of(const partitioned *self) {
    return MV_CONTAINER(self->request.operation, mv_receive, operation);
}

static int start_receive(mv_call *call, mv_request *request) {
    (void)call;
    partitioned *self = (partitioned *)request;
    self->notices = NULL;
    if (!begin(self))
        return MPI_SUCCESS;
    for (int i = 0; self->keepers && i < self->own.partitions; i++) {
        mv_data data = data_of(self, i);
        self->keepers[i] = (mv_request){
            .object = request->object, .rank = request->rank, .operation = request->operation, .form = request->form};
        MV_NOTIFY(buffer_taken, &self->keepers[i], &data, true);
        MV_NOTIFY(started, &self->keepers[i]);
    }
    mv_receive *receive = receive_of(self);
    receive->inbox = self->channel->wholes;
    receive->pattern = (mv_envelope){self->transfer.peer, self->transfer.tag};
    receive->capacity = mv_data_bytes(&self->transfer.data);
    receive->type = self->transfer.data.type;
    mv_receive_post(receive);
    return MPI_SUCCESS;
}

static void hand_over(const mv_call *call, partitioned *self, int partition, const char *packed, MPI_Count bytes) {
    mv_data data = data_of(self, partition);
    if (self->keepers)
        MV_NOTIFY(buffers_returned, &self->keepers[partition], call);
    mv_unpack(&data, packed, bytes);
    self->handled_count++;
    self->handled[partition] = true;
}

static MPI_Count bytes_received(const partitioned *self) {
    const mv_receive *receive = receive_of(self);
    bool is_sound = !receive->operation.abandoned && receive->message && !receive->message->fails_receive;
    return is_sound ? MV_MIN(receive->message->bytes, receive->capacity) : 0;
}

static void hand_over_from_whole(const mv_call *call, partitioned *self, int partition) {
    MPI_Count start = partition * self->own.bytes, bytes = MV_MIN(bytes_received(self) - start, self->own.bytes);
    hand_over(call, self, partition, bytes > 0 ? receive_of(self)->message->payload + start : NULL, MV_MAX(bytes, 0));
}

static int report_receive(mv_call *call, mv_request *request, MPI_Status *status) {
    partitioned *self = (partitioned *)request;
    for (int i = 0; i < self->own.partitions; i++)
        if (!self->handled[i])
            hand_over_from_whole(call, self, i);
    mv_status_set(status, self->transfer.peer, self->channel ? self->transfer.tag : MPI_ANY_TAG, bytes_received(self));
    return request->operation->error && !request->operation->abandoned ? mv_fail_receive(call, receive_of(self))
                                                                       : MPI_SUCCESS;
}

static int retire_receive(mv_request *request) {
    partitioned *self = (partitioned *)request;
    mv_receive *receive = receive_of(self);
    if (receive->message) {
        self->channel->unreceived--;
        mv_message_unref(receive->message);
    }
    receive->message = NULL;
    return MPI_SUCCESS;
}

static void post_for_notice(partitioned *self, mv_receive *receive, int tag, MPI_Count bytes) {
    const mv_operation *whole = self->request.operation;
    *receive = (mv_receive){.operation = {.rank = whole->rank, .origin = whole->origin, .exposure = whole->exposure},
                            .inbox = self->channel->notices,
                            .pattern = {self->transfer.peer, tag},
                            .capacity = bytes,
                            .whole = whole};
    mv_receive_post(receive);
}

/* True if all have come. After a fault, call->error is set. */
static bool poll_receives(mv_call *call, partitioned *self, mv_receive *receives, int count, int *flag) {
    mv_wait wait = {.rule = MV_ALL,
                    .may_miss = true,
                    .count = count,
                    .operations = MV_NEW_ARRAY(mv_operation *, count),
                    .outputs = {{flag, sizeof *flag}}};
    for (int i = 0; i < count; i++) {
        wait.operations[i] = &receives[i].operation;
        wait.operations[i]->tolerated = !self->request.comm->errhandler->fatal;
    }
    bool ended = mv_await(&wait);
    mv_free(wait.operations);
    for (mv_receive *each = receives; ended && each < receives + count; each++) {
        each->operation.certain = true;
        if (each->operation.abandoned && !call->error)
            mv_fail_by_fault(call, self->request.comm, &each->operation.exposure, each->operation.fault);
    }
    return ended && !call->error;
}

static bool poll_layout(mv_call *call, partitioned *self, int *flag) {
    if (!self->layout_notice) {
        self->layout_notice = MV_NEW(mv_receive);
        post_for_notice(self, self->layout_notice, LAYOUT_TAG, sizeof(layout));
    }
    /* An earlier start has brought it for certain. */
    self->layout_notice->operation.certain |= self->starts > 1 && mv_operation_done(&self->layout_notice->operation);
    if (poll_receives(call, self, self->layout_notice, 1, flag))
        self->senders = (const layout *)self->layout_notice->message->payload;
    return self->senders != NULL;
}

static void poll_whole(mv_call *call, partitioned *self, int partition, int *flag) {
    const mv_operation *whole = self->request.operation;
    if ((whole->certain && !whole->abandoned) || poll_receives(call, self, receive_of(self), 1, flag))
        hand_over_from_whole(call, self, partition);
}

static void poll_notices(mv_call *call, partitioned *self, int partition, int *flag) {
    const layout *senders = self->senders;
    MPI_Count start = partition * self->own.bytes, end = start + self->own.bytes;
    if (start == end || end > senders->partitions * senders->bytes) {
        poll_whole(call, self, partition, flag);
        return;
    }
    if (!self->notices) {
        self->notices = MV_NEW_ARRAY(mv_receive, senders->partitions);
        for (int i = 0; i < senders->partitions; i++)
            post_for_notice(self, &self->notices[i], tag_of_notice(self, senders, i), senders->bytes);
    }
    int first = (int)(start / senders->bytes), count = (int)((end - 1) / senders->bytes) + 1 - first;
    if (!poll_receives(call, self, &self->notices[first], count, flag))
        return;
    char *packed = mv_alloc((size_t)self->own.bytes);
    for (int i = first; i < first + count; i++) {
        MPI_Count origin = i * senders->bytes, low = MV_MAX(start, origin), high = MV_MIN(end, origin + senders->bytes);
        memcpy(packed + low - start, self->notices[i].message->payload + low - origin, (size_t)(high - low));
    }
    hand_over(call, self, partition, packed, self->own.bytes);
    mv_free(packed);
    /* A rank that has seen all that is sent knows that the request is complete. */
    if (self->handled_count == self->own.partitions && mv_operation_done(self->request.operation) &&
        senders->partitions * senders->bytes == mv_data_bytes(&self->transfer.data))
        self->request.operation->certain = true;
}

int mv_partition_poll(mv_call *call, mv_request *request, int partition, int *flag) {
    partitioned *self = (partitioned *)request;
    if (!self->handled[partition]) {
        if (!mv_the_driver.choose(MV_DELIVER_PARTITIONS_EARLY) || request->operation->kind != MV_RECEIVING ||
            request->operation->certain)
            poll_whole(call, self, partition, flag);
        else if (self->senders || poll_layout(call, self, flag))
            poll_notices(call, self, partition, flag);
    }
    *flag = self->handled[partition];
    return call->error;
}

static void destroy(mv_request *request) {
    partitioned *self = (partitioned *)request;
    if (self->channel)
        mv_channel_close(self->channel);
    mv_datatype_release(self->transfer.data.type);
    mv_free(self->handled);
    mv_free(self->keepers);
}

static void list_memory(mv_request *request) {
    if (((partitioned *)request)->channel)
        mv_request_keeps_buffer(request, &((partitioned *)request)->transfer.data);
}

static const mv_request_class sending = {
    start_send, report_send, mv_retire_send, .destroy = destroy, .list_memory = list_memory, .must_complete = true};
static const mv_request_class receiving = {
    start_receive,        report_receive, retire_receive, .destroy = destroy, .list_memory = list_memory,
    .must_complete = true};

mv_request *mv_partitioned_request(mv_call *call, const mv_transfer *transfer, int partitions, bool sends) {
    partitioned *self = mv_request_new(call, sends ? &sending : &receiving, sizeof *self,
                                       offsetof(partitioned, receive.operation), transfer->comm);
    self->transfer = *transfer;
    mv_object_retain(&transfer->data.type->object);
    self->own = (layout){partitions, mv_data_bytes(&transfer->data) / partitions};
    self->handled = MV_NEW_ARRAY(bool, partitions);
    if (transfer->peer != MPI_PROC_NULL)
        self->channel = mv_channel_open(transfer->comm, transfer->peer, transfer->tag, sends);
    if (!sends && MV_IS_OBSERVED(buffer_taken))
        self->keepers = MV_NEW_ARRAY(mv_request, partitions);
    return &self->request;
}

int mv_partition_count(const mv_request *request, bool sends) {
    return request->class == (sends ? &sending : &receiving) ? ((const partitioned *)request)->own.partitions : -1;
}
