/* Atomic operations on a window that take effect later than they are issued.
 *
 * Each gets a branch in which it waits for the call that completes it, once an execution has shown that another
 * operation could overtake it. If it then comes too late to go before some operation, it gets a branch at its last
 * chance to do so. Where many operations could be overtaken, only one at a time is delayed, and to the end. */
#ifndef MV_DELAYS_H
#define MV_DELAYS_H

#include "checker/graph/records.h"

enum { MV_MOST_DELAYS = 6 };

/* For mv_ordering. */
mv_delay *mv_choose_to_delay(int number, int *ticket);
bool mv_choose_to_hasten(mv_delay *delay);
void mv_note_overtaken(int ticket);
void mv_note_too_late(const mv_delay *delay, int moment);

/* After an execution. */
void mv_find_delays(void);

#endif
