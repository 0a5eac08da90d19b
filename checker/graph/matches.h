/* The events at which a receive takes a message or a probe sees one, and what the rules of order make them follow.
 *
 * The hint mpi_assert_allow_overtaking lifts those rules. A message is loose for a receive or a probe if the hint
 * covers the two. Of the messages that are loose for it, it may pick any, and a receive may take one that an earlier
 * receive fits. What a probe promises still holds: it sees no message that an earlier receive could take, and it pins
 * the one that it sees, which then comes first among its sender's and goes to the first receive that fits. */
#ifndef MV_GRAPH_MATCHES_H
#define MV_GRAPH_MATCHES_H

#include "checker/graph/records.h"

/* A receive or a probe. */
typedef struct mv_asker {
    mv_mailbox *mailbox;
    mv_envelope pattern;
    const mv_op_record *receive; /* NULL for a probe */
    int ops_before;              /* the owner's receives among so many operations come first */
    mv_asserted asserted;
    mv_pins pins;
} mv_asker;

static inline mv_asker mv_asker_of_receive(const mv_op_record *op) {
    return (mv_asker){op->mailbox, op->envelope, op, op->order, op->asserted, op->pins};
}

static inline mv_asker mv_asker_of_probe(const mv_wait_record *wait) {
    return (mv_asker){wait->mailbox, wait->pattern, NULL, wait->receives_before, wait->asserted, wait->pins};
}

void mv_trace_match(mv_op_record *receive, mv_op_record *send);
/* After mv_trace_answer, for a probe that has found a message. */
void mv_trace_sighting(const mv_call_record *call);

bool mv_is_loose(const mv_asker *who, const mv_op_record *send);
/* Which of the asker's pins the message is, counting in the order of their probes; INT_MAX if none. */
int mv_pin_of(const mv_asker *who, const mv_op_record *send);
/* Whether the asker has to leave the message to an earlier receive that fits it. */
bool mv_must_leave_to(const mv_op_record *earlier, const mv_asker *who, const mv_op_record *send);

/* Visits the receives before the asker that fit the message, but for some that its rank knew to be over, until `visit`
 * returns true. Returns whether it has. */
typedef bool mv_receive_visitor(const mv_op_record *earlier, const mv_asker *who, const mv_op_record *send,
                                const void *context);
bool mv_any_earlier_receive(const mv_asker *who, const mv_op_record *send, mv_receive_visitor *visit,
                            const void *context);

#endif
