#include "requests/attached_buffer.h"

#include "mpi_model/driver.h"
#include "mpi_model/later_constants.h"
#include "mpi_model/observer.h"
#include "mpi_model/status.h"

enum { LEAST_AUTOMATIC = 1 << 16 };

typedef struct entry {
    mv_operation send;
    mv_origin origin;
    MPI_Count room;
    uint64_t serial; /* its rank's count of changes, which grows with each call */
} entry;

struct mv_attached_buffer {
    int owner;
    void *address;
    MPI_Count size, used; /* an automatic one is swept, and grows, when it is full */
    int overhead;         /* of each message */
    MV_ARRAY(entry *) entries;
    mv_attached_buffer *next;
};

typedef struct flush_request {
    mv_request request;
    mv_operation operation;
    int owner;
    uint64_t serial; /* it is for the entries up to this */
} flush_request;

static mv_attached_buffer *buffer_of(const mv_rank *rank, int owner) {
    mv_attached_buffer *buffer = rank->attached_buffer;
    while (buffer && buffer->owner != owner)
        buffer = buffer->next;
    return buffer;
}

static bool is_automatic(const mv_attached_buffer *buffer) {
    return buffer->address == MPI_BUFFER_AUTOMATIC;
}

static int overhead_for(const mv_call *call) {
    return call->translation ? call->translation->header->bsend_overhead : MPI_BSEND_OVERHEAD;
}

int mv_attached_buffer_attach(mv_call *call, int owner, void *address, MPI_Count size) {
    if (buffer_of(call->rank, owner))
        return mv_fail(call, MPI_ERR_BUFFER, "buffer: another one is attached; %s first",
                       owner == MV_OF_PROCESS ? "call MPI_Buffer_detach" : "detach that");
    mv_attached_buffer added = {owner, address, size, .overhead = overhead_for(call),
                                .next = call->rank->attached_buffer};
    if (is_automatic(&added))
        added.size = LEAST_AUTOMATIC;
    else if (size > 0 && owner == MV_OF_PROCESS)
        MV_NOTIFY(memory_lent, NULL, address, (size_t)size, NULL);
    call->rank->attached_buffer = mv_copy(&added, sizeof added);
    return MPI_SUCCESS;
}

static void free_entry(mv_attached_buffer *buffer, entry *sent) {
    buffer->used -= sent->room;
    mv_message_unref(sent->send.message);
    mv_free(sent);
}

/* Takes the entries up to that serial out. False for a miss. */
static bool await_departure(mv_attached_buffer *buffer, uint64_t serial, bool may_miss) {
    if (!buffer)
        return true;
    entry **entries = buffer->entries.items;
    mv_wait wait = {MV_ALL, may_miss, .operations = MV_NEW_ARRAY(mv_operation *, buffer->entries.count)};
    for (; wait.count < buffer->entries.count && entries[wait.count]->serial <= serial; wait.count++)
        wait.operations[wait.count] = &entries[wait.count]->send;
    bool have_left = wait.count == 0 || mv_await(&wait);
    int kept = 0;
    for (int i = 0; i < buffer->entries.count; i++) {
        if (have_left && buffer->entries.items[i]->serial <= serial)
            free_entry(buffer, buffer->entries.items[i]);
        else
            buffer->entries.items[kept++] = buffer->entries.items[i];
    }
    buffer->entries.count = kept;
    mv_free(wait.operations);
    return have_left;
}

void mv_attached_buffer_detach(mv_call *call, int owner, void **address, MPI_Count *size) {
    mv_attached_buffer *buffer = buffer_of(call->rank, owner), **link = &call->rank->attached_buffer;
    *address = buffer ? buffer->address : NULL;
    *size = buffer && !is_automatic(buffer) ? buffer->size : 0;
    if (!buffer)
        return;
    await_departure(buffer, UINT64_MAX, false);
    while (*link != buffer)
        link = &(*link)->next;
    *link = buffer->next;
    mv_free(buffer->entries.items);
    mv_free(buffer);
    if (owner == MV_OF_PROCESS)
        MV_NOTIFY(memory_lent, NULL, NULL, 0, NULL);
}

void mv_attached_buffer_drop(mv_call *call, int owner) {
    mv_attached_buffer_detach(call, owner, &(void *){NULL}, &(MPI_Count){0});
}

static int start_flush(mv_call *call, mv_request *request) {
    (void)call;
    request->operation->holds = 1;
    return MPI_SUCCESS;
}

static int report_flush(mv_call *call, mv_request *request, MPI_Status *status) {
    (void)call, (void)request;
    if (status != MPI_STATUS_IGNORE)
        mv_status_set_hidden(status, 0, false);
    return MPI_SUCCESS;
}

static int drive_flush(mv_request *request, bool for_all) {
    const flush_request *self = (flush_request *)request;
    if (await_departure(buffer_of(request->rank, self->owner), self->serial, !for_all)) {
        mv_request_done_at_once(request);
        mv_operation_release(request->operation);
    }
    return MPI_SUCCESS;
}

int mv_attached_buffer_flush(mv_call *call, int owner, mv_launch launch) {
    static const mv_request_class class = {start_flush, report_flush, .drive = drive_flush};
    if (launch.form == MV_BLOCKING) {
        await_departure(buffer_of(call->rank, owner), call->rank->changes, false);
        return MPI_SUCCESS;
    }
    flush_request *self = mv_request_new(call, &class, sizeof *self, offsetof(flush_request, operation), NULL);
    self->request.purpose = "for buffered messages to be received";
    self->owner = owner;
    self->serial = call->rank->changes;
    return mv_request_launch(call, &self->request, launch, MPI_STATUS_IGNORE);
}

static bool has_left(const entry *sent) {
    return mv_operation_done(&sent->send) && (sent->send.abandoned || mv_the_driver.surely_done(&sent->send));
}

const mv_origin *mv_attached_buffer_user(const mv_rank *rank) {
    const mv_attached_buffer *buffer = buffer_of(rank, MV_OF_PROCESS);
    for (int i = buffer ? buffer->entries.count - 1 : -1; i >= 0; i--)
        if (!has_left(buffer->entries.items[i]))
            return &buffer->entries.items[i]->origin;
    return NULL;
}

static void sweep(mv_attached_buffer *buffer) {
    int kept = 0;
    for (int i = 0; i < buffer->entries.count; i++) {
        entry *sent = buffer->entries.items[i];
        if (has_left(sent))
            free_entry(buffer, sent);
        else
            buffer->entries.items[kept++] = sent;
    }
    buffer->entries.count = kept;
}

static bool has_room(mv_attached_buffer *buffer, MPI_Count room) {
    if (room <= buffer->size - buffer->used)
        return true;
    sweep(buffer);
    if (is_automatic(buffer))
        buffer->size = MV_MAX(buffer->size, 2 * (buffer->used + room));
    return room <= buffer->size - buffer->used;
}

/* A communicator does not know its session, so any that the program has made may use any session's buffer. */
static mv_attached_buffer *buffer_of_session(const mv_rank *rank, const mv_comm *comm, MPI_Count room) {
    mv_attached_buffer *buffer = mv_handle_is_created(comm->object.handle) ? rank->attached_buffer : NULL;
    while (buffer && (mv_handle_kind(buffer->owner) != MV_KIND_SESSION || !has_room(buffer, room)))
        buffer = buffer->next;
    return buffer;
}

mv_attached_buffer *mv_attached_buffer_for(mv_call *call, const mv_comm *comm, MPI_Count bytes) {
    MPI_Count room = bytes + overhead_for(call);
    mv_attached_buffer *buffer = buffer_of(call->rank, comm->object.handle);
    buffer = buffer ? buffer : buffer_of_session(call->rank, comm, room);
    buffer = buffer ? buffer : buffer_of(call->rank, MV_OF_PROCESS);
    if (buffer && has_room(buffer, room))
        return buffer;
    if (buffer)
        mv_fail(call, MPI_ERR_BUFFER,
                "the message needs %ld bytes of the attached buffer, MPI_BSEND_OVERHEAD included; it has %ld, "
                "and messages not yet received hold %ld of them",
                room, buffer->size, buffer->used);
    else if (call->rank->attached_buffer)
        mv_fail(call, MPI_ERR_BUFFER, "no buffer that serves this communicator has room for %ld bytes", room);
    else
        mv_fail(call, MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
    return NULL;
}

void mv_attached_buffer_send(mv_attached_buffer *buffer, mv_message *message, mv_operation *visible) {
    entry *sent = MV_NEW(entry);
    *sent = (entry){.send = *visible, .origin = *visible->origin, .room = message->bytes + buffer->overhead};
    sent->serial = visible->rank->changes;
    sent->send.origin = &sent->origin;
    buffer->used += sent->room;
    MV_PUSH(buffer->entries, sent);
    message->references++;
    visible->kind = MV_SENDING;
    visible->message = message;
    mv_message_send(message, &sent->send);
}
