#include "requests/attached_buffer.h"

#include "mpi_model/driver.h"
#include "mpi_model/observer.h"

typedef struct entry {
    mv_operation send;
    mv_origin origin;
    MPI_Count room;
} entry;

typedef struct mv_attached_buffer {
    void *address;
    MPI_Count size, used;
    int overhead; /* of each message */
    MV_ARRAY(entry *) entries;
} mv_attached_buffer;

int mv_attached_buffer_attach(mv_call *call, void *address, MPI_Count size) {
    if (call->rank->attached_buffer)
        return mv_fail(call, MPI_ERR_BUFFER, "buffer: another one is attached; call MPI_Buffer_detach first");
    call->rank->attached_buffer = MV_NEW(mv_attached_buffer);
    int overhead = call->translation ? call->translation->header->bsend_overhead : MPI_BSEND_OVERHEAD;
    *call->rank->attached_buffer = (mv_attached_buffer){.address = address, .size = size, .overhead = overhead};
    if (size > 0)
        MV_NOTIFY(memory_lent, NULL, address, 0, NULL);
    return MPI_SUCCESS;
}

static void free_entry(entry *sent) {
    mv_message_unref(sent->send.message);
    mv_free(sent);
}

void mv_attached_buffer_detach(mv_call *call, void **address, MPI_Count *size) {
    mv_attached_buffer *buffer = call->rank->attached_buffer;
    *address = buffer ? buffer->address : NULL;
    *size = buffer ? buffer->size : 0;
    if (!buffer)
        return;
    mv_wait wait = {.rule = MV_ALL, .operations = MV_NEW_ARRAY(mv_operation *, buffer->entries.count)};
    for (; wait.count < buffer->entries.count; wait.count++)
        wait.operations[wait.count] = &buffer->entries.items[wait.count]->send;
    if (wait.count > 0)
        mv_await(&wait);
    for (int i = 0; i < buffer->entries.count; i++)
        free_entry(buffer->entries.items[i]);
    mv_free(wait.operations);
    mv_free(buffer->entries.items);
    mv_free(buffer);
    call->rank->attached_buffer = NULL;
    MV_NOTIFY(memory_lent, NULL, NULL, 0, NULL);
}

static bool has_left(const entry *sent) {
    return mv_operation_done(&sent->send) && (sent->send.abandoned || mv_the_driver.surely_done(&sent->send));
}

const mv_origin *mv_attached_buffer_user(const mv_rank *rank) {
    const mv_attached_buffer *buffer = rank->attached_buffer;
    for (int i = buffer ? buffer->entries.count - 1 : -1; i >= 0; i--)
        if (!has_left(buffer->entries.items[i]))
            return &buffer->entries.items[i]->origin;
    return NULL;
}

static void sweep(mv_attached_buffer *buffer) {
    int kept = 0;
    for (int i = 0; i < buffer->entries.count; i++) {
        entry *sent = buffer->entries.items[i];
        if (has_left(sent)) {
            buffer->used -= sent->room;
            free_entry(sent);
        } else {
            buffer->entries.items[kept++] = sent;
        }
    }
    buffer->entries.count = kept;
}

bool mv_attached_buffer_has_room(mv_call *call, MPI_Count bytes) {
    mv_attached_buffer *buffer = call->rank->attached_buffer;
    if (!buffer)
        return MV_REJECT(call, MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
    MPI_Count room = bytes + buffer->overhead;
    if (room > buffer->size - buffer->used)
        sweep(buffer);
    if (room > buffer->size - buffer->used && buffer->address != MPI_BUFFER_AUTOMATIC)
        return MV_REJECT(call, MPI_ERR_BUFFER,
                         "the message needs %ld bytes of the attached buffer, MPI_BSEND_OVERHEAD included; it has %ld, "
                         "and messages not yet received hold %ld of them",
                         room, buffer->size, buffer->used);
    return true;
}

void mv_attached_buffer_send(mv_message *message, mv_operation *visible) {
    mv_attached_buffer *buffer = visible->rank->attached_buffer;
    entry *sent = MV_NEW(entry);
    *sent = (entry){.send = *visible, .origin = *visible->origin, .room = message->bytes + buffer->overhead};
    sent->send.origin = &sent->origin;
    buffer->used += sent->room;
    MV_PUSH(buffer->entries, sent);
    message->references++;
    visible->kind = MV_SENDING;
    visible->message = message;
    mv_message_send(message, &sent->send);
}
