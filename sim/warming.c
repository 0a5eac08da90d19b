#include "sim/warming.h"

#include "base/prefetch.h"
#include "coll/plan.h"
#include "host/process.h"
#include "sim/actors.h"

#include <limits.h>

enum {
    FEW_RANKS = 64,
    FRAMES_OF_A_CALL = 2048,
    BEFORE_OPERATION = 272, /* about where its request begins */
    MOST_OPERATIONS = 8,
    MOST_PAYLOAD = 1024,
};

static void warm_records(const mv_actor *actor) {
    mv_prefetch(actor->rank, offsetof(mv_rank, error_texts));
    mv_prefetch(actor, sizeof *actor);
    mv_prefetch_line(actor->poller);
}

static void warm_process(const mv_actor *actor) {
    mv_prefetch(&mv_copies.processes[actor->rank->id], sizeof(mv_process));
    mv_prefetch(actor->rank->handles.slots, MV_CACHE_LINE);
    mv_prefetch_line(actor->rank->world ? &actor->rank->world->context : NULL);
    mv_prefetch_line(actor->rank->world);
}

/* Each stack has a page table of its own, and only a few walks through those can be under way. */
static void warm_pages(const mv_actor *actor) {
    mv_prefetch_line(mv_copies.processes[actor->rank->id].stack_pointer);
}

static void warm_stack(const mv_actor *actor) {
    const mv_process *process = &mv_copies.processes[actor->rank->id];
    if (!process->stack_pointer)
        return;
    mv_prefetch(process->stack_pointer, FRAMES_OF_A_CALL);
    mv_prefetch(process->globals, 4 * (size_t)MV_CACHE_LINE);
}

static void warm_requests(const mv_actor *actor) {
    const mv_wait *wait = actor->rank->wait;
    if (wait && wait->outputs[2].start) /* the statuses, among the variables of the call's caller */
        mv_prefetch(wait->outputs[2].start, MV_CACHE_LINE);
    for (int i = 0; wait && i < MV_MIN(wait->count, MOST_OPERATIONS); i++)
        mv_prefetch((const void *)((uintptr_t)wait->operations[i] - BEFORE_OPERATION),
                    BEFORE_OPERATION + sizeof(mv_receive));
}

static void warm_messages(const mv_actor *actor) {
    const mv_wait *wait = actor->rank->wait;
    for (int i = 0; wait && i < MV_MIN(wait->count, MOST_OPERATIONS); i++) {
        const mv_operation *operation = wait->operations[i];
        if (operation->kind == MV_SENDING)
            mv_prefetch(operation->message, offsetof(mv_message, links));
        if (operation->kind != MV_RECEIVING || !operation->receive->message)
            continue;
        size_t bytes = (size_t)MV_MIN(operation->receive->capacity, MOST_PAYLOAD);
        mv_prefetch(operation->receive->message, sizeof(mv_message) + bytes);
        if (operation->receive->buffer)
            mv_prefetch(operation->receive->buffer->address, bytes);
    }
}

static inline void warm_each(const mv_actor *const *batch, int count, void (*stage)(const mv_actor *)) {
    for (int i = 0; i < count; i++)
        stage(batch[i]);
}

int mv_warm_runnable(void) {
    const mv_actor *batch[MV_WARMED_AT_ONCE];
    int count = 0;
    if (mv_world.setup.size <= FEW_RANKS)
        return INT_MAX;
    for (const mv_link *link = mv_actors.runnable.first; link && count < MV_WARMED_AT_ONCE; link = link->next)
        batch[count++] = MV_CONTAINER(link, mv_actor, in_queue);
    warm_each(batch, count, warm_records);
    warm_each(batch, count, warm_process);
    warm_each(batch, count, warm_pages);
    warm_each(batch, count, warm_stack);
    warm_each(batch, count, warm_requests);
    warm_each(batch, count, warm_messages);
    return count;
}

/* The oldest receive is the likeliest. */
static const mv_receive *receive_for(const mv_message *message) {
    const mv_link *oldest = message->inbox->receives.first;
    if (message->taken)
        return message->delivered ? NULL : message->receive;
    return oldest ? MV_CONTAINER(oldest, mv_receive, in_inbox) : NULL;
}

void mv_warm_arrival(const mv_message *message, int stage) {
    const mv_receive *receive = stage >= 2 ? receive_for(message) : NULL;
    if (stage == 0) {
        mv_prefetch(message, offsetof(mv_message, links));
    } else if (stage == 1) {
        mv_prefetch(message->inbox, offsetof(mv_inbox, channels));
    } else if (stage == 2) {
        mv_prefetch(receive, sizeof *receive);
        mv_prefetch(&message->inbox->owner->listeners, offsetof(mv_rank, last) - offsetof(mv_rank, listeners));
        mv_prefetch_line(message->inbox->owner);
        mv_prefetch(&mv_actors.all[message->inbox->owner - mv_world.ranks], offsetof(mv_actor, left_call_at));
    } else if (receive && receive->operation.parent) {
        mv_plan_warm(&receive->operation, stage - 3);
        if (stage == 3 && message->payload)
            mv_prefetch_line(message->payload);
        else if (message->payload)
            mv_prefetch(message->payload, (size_t)MV_MIN(message->bytes, MOST_PAYLOAD));
    } else if (receive && stage == 3 && receive->in_inbox.next) {
        mv_prefetch(MV_CONTAINER(receive->in_inbox.next, mv_receive, in_inbox), sizeof *receive);
    } else if (receive && stage == 4) {
        mv_prefetch(receive->operation.wait, offsetof(mv_wait, inbox));
    }
}
