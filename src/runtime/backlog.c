#include "runtime/backlog.h"

#include "base/alloc.h"

enum { STRIDES_IN_BOUND = 8 };

typedef struct sender {
    size_t bytes;
    size_t least_bytes; /* since it was last held */
} sender;

static struct {
    sender *senders;
    size_t overhead, bytes;
    MV_ARRAY(int) held;
} backlog;

void mv_backlog_begin(size_t overhead) {
    backlog = (__typeof__(backlog)){MV_PER_RANK(sender), .overhead = overhead};
}

void mv_backlog_add(const mv_message *message) {
    size_t bytes = (size_t)message->bytes + backlog.overhead;
    backlog.senders[message->sender->id].bytes += bytes;
    backlog.bytes += bytes;
}

void mv_backlog_remove(const mv_message *message) {
    sender *from = &backlog.senders[message->sender->id];
    size_t bytes = (size_t)message->bytes + backlog.overhead;
    from->bytes -= bytes;
    from->least_bytes = MV_MIN(from->least_bytes, from->bytes);
    backlog.bytes -= bytes;
}

size_t mv_backlog_bytes(void) {
    return backlog.bytes;
}

bool mv_backlog_holds_self(size_t bound) {
    sender *self = &backlog.senders[mv_self->id];
    if (backlog.bytes <= bound ||
        self->bytes - self->least_bytes <= bound / STRIDES_IN_BOUND / (size_t)mv_world.setup.size)
        return false;
    self->least_bytes = self->bytes;
    MV_PUSH(backlog.held, mv_self->id);
    return true;
}

bool mv_backlog_holds_any(void) {
    return backlog.held.count > 0;
}

int mv_backlog_release(void) {
    if (backlog.held.count == 0)
        return -1;
    int *least = backlog.held.items;
    for (int *each = least; each < backlog.held.items + backlog.held.count; each++)
        least = backlog.senders[*each].bytes < backlog.senders[*least].bytes ? each : least;
    int rank = *least;
    *least = backlog.held.items[--backlog.held.count];
    return rank;
}
