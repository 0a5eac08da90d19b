/* How messages cross the platform.
 *
 * A message below the eager limit leaves at once. A larger or a synchronous one announces itself, and its data leaves
 * when a receive has matched. The handshake is part of that flow's latency, so the announcement itself takes no time.
 * Under smpi/async-small-thresh some eager messages free their sender and still wait for the match. All of this starts
 * once the sender's processor has dealt with the message; sim/prices.h says how long that takes, and who waits for
 * what.
 *
 * Messages to or from a dead rank are dropped. So are all between two ranks, for good, once a flow of theirs has met a
 * link that is off. */
#ifndef MV_TRANSPORT_H
#define MV_TRANSPORT_H

#include "mpi_model/message.h"

/* For mv_driver. */
void mv_transport_send(mv_message *message);
void mv_transport_matched(mv_message *message);
/* Ends the flows that an outage has caught, and starts those for everything that has been sent up to now. */
void mv_transport_flush(double now);
/* When an outage will catch a flow that is under way; INFINITY if none will. */
double mv_transport_next_outage(void);
/* After ranks have died. */
void mv_transport_drop_dead(double now);

#endif
