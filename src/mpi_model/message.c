#include "mpi_model/message.h"

#include "base/alloc.h"
#include "mpi_model/driver.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"

#include <string.h>

mv_message *mv_message_new(mv_inbox *inbox, mv_envelope envelope, MPI_Count bytes, bool empty) {
    mv_message *message = mv_alloc(sizeof *message + (empty ? 0 : (size_t)bytes));
    memset(message, 0, offsetof(mv_message, links));
    message->references = 1;
    message->envelope = envelope;
    message->inbox = inbox;
    message->bytes = bytes;
    message->payload = empty ? NULL : (char *)(message + 1);
    inbox->context->references++;
    return message;
}

void mv_message_lend(mv_message *message, char *payload) {
    message->payload = payload;
    message->is_lent = true;
}

void mv_message_end_loan(mv_message *message, bool is_read) {
    if (message->is_lent)
        message->payload = is_read ? NULL : mv_copy(message->payload, (size_t)message->bytes);
    message->is_lent = false;
}

static void count(mv_message *message) {
    mv_rank *sender = message->sender;
    message->is_counted = true;
    sender->sent.count++;
    sender->sent.bytes += (size_t)message->bytes;
    if (!sender->sent.sample || (sender->sent.count & (sender->sent.count - 1)) == 0) /* a stray one must not stay */
        sender->sent.sample = message;
}

static void discount(const mv_message *message) {
    mv_rank *sender = message->sender;
    sender->sent.count--;
    sender->sent.bytes -= (size_t)message->bytes;
    if (sender->sent.sample == message)
        sender->sent.sample = NULL;
}

void mv_message_unref(mv_message *message) {
    if (--message->references > 0)
        return;
    if (message->is_counted)
        discount(message);
    if (message->type)
        mv_datatype_release(message->type);
    mv_context_release(message->inbox->context);
    if (!message->is_lent && message->payload != (char *)(message + 1))
        mv_free(message->payload);
    mv_free(message);
}

void mv_message_send(mv_message *message, mv_operation *send) {
    message->sender = send->rank;
    message->send = send;
    message->references += 3; /* one each for arrive, deliver and release; the first passes on to the receiver */
    if (!send->parent) {
        message->origin = *send->origin;
        count(message);
    }
    send->kind = MV_SENDING;
    send->message = message;
    send->holds = 1;
    MV_NOTIFY(sent, message);
    mv_the_driver.send(message);
}

void mv_message_finish_send(mv_message *message) {
    mv_operation *send = message->send;
    bool may_go_on = message->released && (message->mode != MV_SYNCHRONOUS || message->receive);
    if (send && (may_go_on || message->cancelled)) {
        message->send = NULL;
        mv_operation_release(send);
    }
}

static bool can_fill_now(const mv_receive *receive) {
    if (!receive->buffer || receive->capacity == 0 || receive->operation.abandoned ||
        !mv_rank_is_in_mpi(receive->operation.rank))
        return false;
    MPI_Aint low, high;
    mv_data_span(receive->buffer, &low, &high);
    return mv_the_driver.can_reach(mv_offset(receive->buffer->address, low), (size_t)(high - low));
}

/* The message is both matched and delivered. */
static void end_receive(mv_receive *receive, mv_message *message) {
    if (message->is_lent && can_fill_now(receive)) {
        mv_unpack(receive->buffer, message->payload, MV_MIN(message->bytes, receive->capacity));
        mv_message_end_loan(message, true);
    }
    mv_operation_release(&receive->operation);
}

void mv_message_deliver(mv_message *message) {
    message->delivered = true;
    if (message->receive)
        end_receive(message->receive, message);
    mv_message_unref(message);
}

void mv_message_release(mv_message *message) {
    message->released = true;
    if (!message->keeps_loan)
        mv_message_end_loan(message, false);
    mv_message_finish_send(message);
    mv_message_unref(message);
}

void mv_receive_pair(mv_receive *receive, mv_message *message) {
    bool delivered = message->delivered;
    receive->message = message;
    message->receive = receive;
    message->references++;
    receive->operation.exposure.peer = message->sender->id;
    if (message->fails_receive || message->bytes > receive->capacity)
        receive->operation.error = message->fails_receive ? MPI_ERR_OTHER : MPI_ERR_TRUNCATE;
    if (message->fails_send && message->send)
        message->send->error = MPI_ERR_OTHER;
    mv_the_driver.matched(message);
    MV_NOTIFY(matched, message);
    mv_message_finish_send(message);
    if (delivered)
        end_receive(receive, message);
    mv_message_unref(message);
}
