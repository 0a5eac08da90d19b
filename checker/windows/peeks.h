/* A shortcut past the rounds in which a loop of atomic reads finds a value that it is not waiting for.
 *
 * A round is *idle* if it only reads and flushes, and brings its rank back to the read in the same state, but for the
 * result. An execution without that round has the same outcome, and orders less. So a read is first made as a *peek*,
 * which takes no turn among the atomic operations and is no choice. If its round is idle, the rank waits for the next
 * value and peeks again. If not, the execution is dropped for one in which that read is a real one.
 *
 * A rank peeks at each value that it could have read, beginning with the one before the first change that it does not
 * follow. That needs the changes to be in one order, so the shortcut fails if they are not. */
#ifndef MV_WINDOWS_PEEKS_H
#define MV_WINDOWS_PEEKS_H

#include "rma/access.h"

void mv_peeks_begin(void);
/* For mv_ordering. */
void mv_choose_to_peek(struct mv_atomic_turn *turn, bool may_miss);
void mv_note_turn(const struct mv_atomic_turn *turn, const mv_access *access, bool has_changed, char *found);
/* At the entry of a call. If a peek has to be made a real read, returns its node, and otherwise -1. */
int mv_peeks_at_call(void);
/* Before mv_shortcuts_end. */
void mv_peeks_end(void);

#endif
