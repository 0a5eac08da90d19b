/* The messages of a dead rank that never arrive.
 *
 * Any that it has not seen matched may be lost, unless a probe has seen it. No later message takes its place. So a
 * receive or a probe that names the rank fails, as it may anyway, and one from MPI_ANY_SOURCE goes on waiting as if the
 * message were slow. All that a loss adds is that this wait may last for ever, which the deadlock replay finds with no
 * further executions. */
#ifndef MV_INJECT_LOSSES_H
#define MV_INJECT_LOSSES_H

#include "checker/graph/matches.h"
#include "checker/graph/prefix.h"

/* For each event, whether a wildcard takes or sees a dead rank's message there. NULL if none does. */
const bool *mv_events_open_to_loss(void);
/* Whether the asker need get nothing of the stream, in a prefix that holds all deaths. */
bool mv_stream_may_be_lost(const mv_prefix *prefix, const mv_asker *who, const mv_stream *stream);
/* Whether the operation is a message that counts as lost, where the ranks are stuck in that prefix. */
bool mv_is_lost(const mv_prefix *prefix, const mv_op_record *op);

#endif
