#include "mpi_model/inbox.h"

#include "base/alloc.h"
#include "mpi_model/driver.h"
#include "mpi_model/observer.h"

/* The class whose one pattern fits everything. Its messages are inbox->messages, which is always kept. */
enum { EVERYTHING = MV_PATTERN_CLASSES - 1 };
/* A search goes through so many before it has them all queued, which lasts until there are none. */
enum { FEW = 8 };

typedef struct queue {
    mv_list messages, receives;
} queue;

static int class_of(mv_envelope pattern) {
    return (pattern.source == MPI_ANY_SOURCE) | (pattern.tag == MPI_ANY_TAG) << 1;
}

static bool in_use(const mv_inbox *inbox, int pattern_class) {
    return inbox->message_classes >> pattern_class & 1;
}

static mv_message *message_at(mv_link *link, int pattern_class) {
    return link ? MV_CONTAINER(link - pattern_class, mv_message, links) : NULL;
}

static queue *find_queue(const mv_inbox *inbox, mv_envelope pattern) {
    return mv_map_get(&inbox->queues, mv_pattern_key(pattern));
}

static queue *open_queue(mv_inbox *inbox, mv_envelope pattern) {
    queue *found = find_queue(inbox, pattern);
    if (!found) {
        found = MV_NEW(queue);
        mv_map_put(&inbox->queues, mv_pattern_key(pattern), found);
    }
    return found;
}

static void close_queue_if_empty(mv_inbox *inbox, mv_envelope pattern, queue *emptied) {
    if (emptied->messages.first || emptied->receives.first)
        return;
    mv_map_remove(&inbox->queues, mv_pattern_key(pattern));
    mv_free(emptied);
}

static void file_under(mv_inbox *inbox, mv_message *message, int pattern_class) {
    queue *target = open_queue(inbox, mv_pattern_for(message->envelope, pattern_class));
    mv_list_append(&target->messages, &message->links[pattern_class]);
}

static void use_class(mv_inbox *inbox, int pattern_class) {
    if (in_use(inbox, pattern_class))
        return;
    inbox->message_classes |= 1U << pattern_class;
    MV_LIST_EACH (link, &inbox->messages)
        file_under(inbox, message_at(link, EVERYTHING), pattern_class);
}

static void file_receive(mv_inbox *inbox, mv_receive *receive) {
    inbox->receive_classes |= 1U << class_of(receive->pattern);
    mv_list_append(&open_queue(inbox, receive->pattern)->receives, &receive->in_queue);
}

mv_message *mv_inbox_next_message(const mv_inbox *inbox, const mv_message *previous) {
    return message_at(previous ? previous->links[EVERYTHING].next : inbox->messages.first, EVERYTHING);
}

mv_message *mv_inbox_oldest(mv_inbox *inbox, mv_envelope pattern) {
    int pattern_class = class_of(pattern);
    mv_message *first = mv_inbox_next_message(inbox, NULL);
    for (int left = in_use(inbox, pattern_class) ? 1 : FEW; first && left > 0; left--) {
        if (mv_pattern_fits(pattern, first->envelope))
            return first;
        first = mv_inbox_next_message(inbox, first);
    }
    if (!first)
        return NULL;
    use_class(inbox, pattern_class);
    queue *found = find_queue(inbox, pattern);
    return found ? message_at(found->messages.first, pattern_class) : NULL;
}

static mv_receive *oldest_in_queues(mv_inbox *inbox, mv_envelope envelope) {
    mv_receive *oldest = NULL;
    if (!inbox->receive_classes)
        MV_LIST_EACH (link, &inbox->receives)
            file_receive(inbox, MV_CONTAINER(link, mv_receive, in_inbox));
    for (int pattern_class = 0; pattern_class < MV_PATTERN_CLASSES; pattern_class++) {
        bool has_any = inbox->receive_classes >> pattern_class & 1;
        queue *found = has_any ? find_queue(inbox, mv_pattern_for(envelope, pattern_class)) : NULL;
        if (found && found->receives.first) {
            mv_receive *receive = MV_CONTAINER(found->receives.first, mv_receive, in_queue);
            oldest = oldest && oldest->order < receive->order ? oldest : receive;
        }
    }
    return oldest;
}

static mv_receive *oldest_receive(mv_inbox *inbox, mv_envelope envelope) {
    mv_link *link = inbox->receives.first;
    for (int left = inbox->receive_classes ? 1 : FEW; link && left > 0; left--, link = link->next)
        if (mv_pattern_fits(MV_CONTAINER(link, mv_receive, in_inbox)->pattern, envelope))
            return MV_CONTAINER(link, mv_receive, in_inbox);
    return link ? oldest_in_queues(inbox, envelope) : NULL;
}

static void remove_message(mv_inbox *inbox, mv_message *message) {
    mv_list_remove(&inbox->messages, &message->links[EVERYTHING]);
    for (int pattern_class = 0; inbox->message_classes >> pattern_class; pattern_class++) {
        if (!in_use(inbox, pattern_class))
            continue;
        mv_envelope pattern = mv_pattern_for(message->envelope, pattern_class);
        queue *found = find_queue(inbox, pattern);
        mv_list_remove(&found->messages, &message->links[pattern_class]);
        close_queue_if_empty(inbox, pattern, found);
    }
    inbox->message_classes = inbox->messages.first ? inbox->message_classes : 0;
}

static void remove_receive(mv_inbox *inbox, mv_receive *receive) {
    inbox->named_receives -= receive->pattern.source != MPI_ANY_SOURCE;
    mv_list_remove(&inbox->receives, &receive->in_inbox);
    if (!inbox->receive_classes)
        return;
    queue *found = find_queue(inbox, receive->pattern);
    mv_list_remove(&found->receives, &receive->in_queue);
    close_queue_if_empty(inbox, receive->pattern, found);
    inbox->receive_classes = inbox->receives.first ? inbox->receive_classes : 0;
}

static void pair(mv_receive *receive, mv_message *message) {
    message->taken = true;
    mv_receive_pair(receive, message);
}

static void wake_prober(mv_inbox *inbox) {
    if (inbox->lane == MV_LANE_USER)
        mv_the_driver.wake(inbox->owner);
}

static void add_message(mv_inbox *inbox, mv_message *message) {
    mv_receive *receive = oldest_receive(inbox, message->envelope);
    if (receive && !mv_inbox_oldest(inbox, receive->pattern) && mv_the_driver.may_match(receive, message)) {
        remove_receive(inbox, receive);
        pair(receive, message);
        return;
    }
    mv_list_append(&inbox->messages, &message->links[EVERYTHING]);
    for (int pattern_class = 0; inbox->message_classes >> pattern_class; pattern_class++)
        if (in_use(inbox, pattern_class))
            file_under(inbox, message, pattern_class);
    wake_prober(inbox);
}

static void add_receive(mv_inbox *inbox, mv_receive *receive) {
    receive->order = inbox->posted++;
    mv_message *message = mv_inbox_oldest(inbox, receive->pattern);
    if (message && !oldest_receive(inbox, message->envelope) && mv_the_driver.may_match(receive, message)) {
        remove_message(inbox, message);
        pair(receive, message);
        return;
    }
    inbox->named_receives += receive->pattern.source != MPI_ANY_SOURCE;
    mv_list_append(&inbox->receives, &receive->in_inbox);
    if (inbox->receive_classes)
        file_receive(inbox, receive);
}

/* A match can only clear the way for later receives, so one pass finds them all. */
void mv_inbox_settle(mv_inbox *inbox) {
    mv_link *next = NULL;
    for (mv_link *link = inbox->receives.first; link && inbox->messages.first; link = next) {
        next = link->next;
        mv_receive *receive = MV_CONTAINER(link, mv_receive, in_inbox);
        bool is_behind = inbox->receive_classes && receive->in_queue.previous;
        mv_message *message = is_behind ? NULL : mv_inbox_oldest(inbox, receive->pattern);
        if (message && oldest_receive(inbox, message->envelope) == receive &&
            mv_the_driver.may_match(receive, message)) {
            remove_receive(inbox, receive);
            remove_message(inbox, message);
            pair(receive, message);
        }
    }
    wake_prober(inbox);
}

void mv_inbox_withdraw_message(mv_inbox *inbox, mv_message *message) {
    remove_message(inbox, message);
    mv_the_driver.withdrawn(inbox);
}

void mv_inbox_withdraw_receive(mv_inbox *inbox, mv_receive *receive) {
    remove_receive(inbox, receive);
    mv_the_driver.withdrawn(inbox);
}

mv_message *mv_inbox_offer(mv_inbox *inbox, mv_envelope pattern, const mv_receive *receive, int source) {
    mv_message *message = mv_inbox_oldest(inbox, (mv_envelope){source, pattern.tag});
    return message && oldest_receive(inbox, message->envelope) == receive ? message : NULL;
}

bool mv_inbox_expects(mv_inbox *inbox, mv_envelope envelope) {
    return oldest_receive(inbox, envelope) != NULL;
}

void mv_inbox_match(mv_receive *receive, mv_message *message) {
    mv_inbox *inbox = receive->inbox;
    inbox->context->references++; /* a receive that was freed while active may hold the last one */
    remove_receive(inbox, receive);
    remove_message(inbox, message);
    pair(receive, message);
    if (inbox->named_receives > 0) /* a driver that decides matches decides those of all wildcards */
        mv_inbox_settle(inbox);
    else
        wake_prober(inbox);
    mv_context_release(inbox->context);
}

void mv_message_arrive(mv_message *message) {
    message->arrived = true;
    if (message->cancelled)
        mv_message_unref(message);
    else
        add_message(message->inbox, message);
}

void mv_receive_post(mv_receive *receive) {
    receive->operation.kind = MV_RECEIVING;
    receive->operation.receive = receive;
    receive->operation.holds = 1;
    receive->asserted = mv_asserted_now(receive->inbox->assertions);
    if (receive->asserted.bits)
        MV_NOTIFY(asking, receive->inbox, receive->pattern.source, receive->pattern.tag, receive->operation.origin);
    MV_NOTIFY(posted, receive);
    mv_the_driver.post(receive);
    if (receive->message)
        mv_receive_pair(receive, receive->message);
    else
        add_receive(receive->inbox, receive);
}

static void cancel_send(mv_operation *send) {
    mv_message *message = send->message;
    if (message->taken)
        return;
    send->cancelled = message->cancelled = true;
    mv_message_end_loan(message, true);
    if (message->arrived) {
        mv_inbox_withdraw_message(message->inbox, message);
        mv_message_unref(message);
    }
    mv_message_finish_send(message);
}

static void cancel_receive(mv_receive *receive) {
    if (receive->message)
        return;
    receive->operation.cancelled = true;
    mv_inbox_withdraw_receive(receive->inbox, receive);
    mv_operation_release(&receive->operation);
}

void mv_operation_cancel(mv_operation *operation) {
    if (operation->cancelled || operation->abandoned ||
        (operation->kind != MV_SENDING && operation->kind != MV_RECEIVING))
        return;
    mv_the_driver.cancelling(operation);
    if (operation->kind == MV_SENDING)
        cancel_send(operation);
    else
        cancel_receive(operation->receive);
}
