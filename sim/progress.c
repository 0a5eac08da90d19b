#include "sim/progress.h"

#include "base/alloc.h"
#include "mpi_model/endings.h"
#include "mpi_model/inbox.h"
#include "sim/spin.h"

typedef enum presence { AWAY, CALLING, ATTENDING, LEFT } presence;

typedef struct held {
    mv_message *message;
    double since;
    mv_link in_queue;
} held;

/* What waits for one rank, each in the order in which it came up. */
typedef struct desk {
    presence presence;
    int waiters; /* among its threads */
    mv_list to_send, to_answer, to_start;
} desk;

static struct {
    mv_driver inner;
    desk *desks;
    const double *now;
} progress;

static void hold(mv_list *queue, mv_message *message) {
    held *entry = MV_NEW(held);
    *entry = (held){.message = message, .since = *progress.now};
    mv_list_append(queue, &entry->in_queue);
    mv_spin_progress();
}

static const held *first_in(const mv_list *queue) {
    return queue->first ? MV_CONTAINER(queue->first, held, in_queue) : NULL;
}

static mv_message *take_first(mv_list *queue) {
    held *entry = MV_CONTAINER(queue->first, held, in_queue);
    mv_message *message = entry->message;
    mv_list_remove(queue, &entry->in_queue);
    mv_free(entry);
    mv_spin_progress();
    return message;
}

static void send(mv_message *message) {
    desk *sender = &progress.desks[message->sender->id];
    if (sender->presence == AWAY || sender->to_send.first)
        hold(&sender->to_send, message);
    else
        progress.inner.send(message);
}

static void answer(mv_message *message) {
    desk *sender = &progress.desks[message->sender->id];
    if (sender->presence >= ATTENDING)
        progress.inner.matched(message);
    else
        hold(&sender->to_start, message);
}

static void matched(mv_message *message) {
    desk *receiver = &progress.desks[message->inbox->owner->id];
    if (message->delivered)
        progress.inner.matched(message);
    else if (receiver->presence == AWAY)
        hold(&receiver->to_answer, message);
    else
        answer(message);
}

static void set_presence(desk *own, presence now_is) {
    own->presence = own->presence == LEFT ? LEFT : own->waiters > 0 ? MV_MAX(now_is, ATTENDING) : now_is;
}

/* An answer takes some time, however little: a call that returns at once misses those of the same instant. */
static void attend(desk *own, presence now_is) {
    set_presence(own, now_is);
    while (own->to_send.first)
        progress.inner.send(take_first(&own->to_send));
    while (own->to_answer.first)
        answer(take_first(&own->to_answer));
    while (own->to_start.first && (own->presence >= ATTENDING || first_in(&own->to_start)->since < *progress.now))
        progress.inner.matched(take_first(&own->to_start));
}

static void make_progress(void) {
    attend(&progress.desks[mv_self->id], CALLING);
}

static void end_call(void) {
    set_presence(&progress.desks[mv_self->id], AWAY);
    progress.inner.end_call();
}

static bool await(mv_wait *wait) {
    desk *own = &progress.desks[mv_self->id];
    bool attends = !mv_wait_can_end(wait);
    own->waiters += attends;
    if (attends)
        attend(own, ATTENDING);
    bool ends = progress.inner.await(wait);
    own->waiters -= attends;
    attend(own, CALLING);
    return ends;
}

void mv_progress_rank_left(int rank) {
    if (progress.desks)
        attend(&progress.desks[rank], LEFT);
}

static void finalizing(void) {
    mv_progress_rank_left(mv_self->id);
    progress.inner.finalizing();
}

void mv_progress_on_call(mv_driver *driver, int ranks, const double *now) {
    progress.inner = *driver;
    progress.desks = MV_NEW_SPARSE(desk, ranks);
    progress.now = now;
    driver->send = send;
    driver->matched = matched;
    driver->progress = make_progress;
    driver->end_call = end_call;
    driver->await = await;
    driver->finalizing = finalizing;
}
