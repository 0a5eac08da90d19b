/* Addresses that leave their rank in a message, a collective or a window, shared or not.
 *
 * All ranks are in one process, so such an address would work on another rank. It may also be a harmless cookie, or
 * data that only looks like an address, so a search changes nothing. It reports a suspicion with the execution's
 * schedule, which the launcher replays as apart.h says. */
#ifndef MV_ADDRESS_TRAVEL_H
#define MV_ADDRESS_TRAVEL_H

#include <stdbool.h>

/* At the start of an execution, and at the end of one that has run out. */
void mv_travel_begin(void);
void mv_travel_end(void);
bool mv_addresses_have_travelled(void);

#endif
