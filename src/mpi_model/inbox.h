/* Matching: the messages that have reached one member of a communicator, and the receives that it has posted.
 *
 * A receive and a message may match when it is the oldest receive that fits the message, and the message is the oldest
 * from its sender that fits the receive. Where many wait, they are queued by pattern, so each step takes constant time.
 */
#ifndef MV_INBOX_H
#define MV_INBOX_H

#include "mpi_model/message.h"

static inline bool mv_pattern_fits(mv_envelope pattern, mv_envelope envelope) {
    return (pattern.source == MPI_ANY_SOURCE || pattern.source == envelope.source) &&
           (pattern.tag == MPI_ANY_TAG || pattern.tag == envelope.tag);
}

/* The pattern of one class that fits an envelope. */
static inline mv_envelope mv_pattern_for(mv_envelope envelope, int pattern_class) {
    return (mv_envelope){pattern_class & 1 ? MPI_ANY_SOURCE : envelope.source,
                         pattern_class & 2 ? MPI_ANY_TAG : envelope.tag};
}

static inline uint64_t mv_pattern_key(mv_envelope pattern) {
    return mv_pair_key(pattern.source, pattern.tag);
}

/* For drivers. The envelope reaches the inbox. */
void mv_message_arrive(mv_message *message);
void mv_receive_post(mv_receive *receive);
/* Withdraws a send or a receive, unless it has been matched. */
void mv_operation_cancel(mv_operation *operation);
void mv_inbox_withdraw_message(mv_inbox *inbox, mv_message *message);
void mv_inbox_withdraw_receive(mv_inbox *inbox, mv_receive *receive);

/* The fitting message that arrived first. */
mv_message *mv_inbox_oldest(mv_inbox *inbox, mv_envelope pattern);
/* The message from `source` that a posted receive may take now, or a probe if `receive` is NULL. */
mv_message *mv_inbox_offer(mv_inbox *inbox, mv_envelope pattern, const mv_receive *receive, int source);
/* Whether a receive that fits is waiting. */
bool mv_inbox_expects(mv_inbox *inbox, mv_envelope envelope);
/* Makes a match that the driver had put off, and those that were waiting behind it. */
void mv_inbox_match(mv_receive *receive, mv_message *message);
/* Offers the driver every match that is allowed now. */
void mv_inbox_settle(mv_inbox *inbox);
/* Visits the messages that nothing has taken, in the order of their arrival. */
mv_message *mv_inbox_next_message(const mv_inbox *inbox, const mv_message *previous);

#endif
