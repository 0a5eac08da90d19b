/* A shortcut past the orders of locks whose epochs commute.
 *
 * An epoch is *short* if its rank does nothing in it that could wait for another, or that another could see outside the
 * windows. If all that an exclusive lock could hold up are short, locks cause no deadlock, and their order shows only
 * through accesses that conflict. So the search may *skip* the locks: every real execution is one of those that are
 * left, up to its first pair of conflicting accesses that only locks have ordered, and the race rule sees that pair.
 * Two accesses that nothing orders without the locks are also unordered in some order of the locks. */
#ifndef MV_WINDOWS_COMMUTING_LOCKS_H
#define MV_WINDOWS_COMMUTING_LOCKS_H

#include "rma/access.h"

void mv_commuting_locks_begin(void);
/* The running rank opens an epoch. */
bool mv_choose_to_skip_lock(const struct mv_window *window, const struct mv_target *target);
/* Two ranks' accesses overlap, and one writes; the running rank makes the later. */
void mv_note_conflict(const struct mv_access *earlier);
/* Some of the running rank's loads and stores are not known. */
void mv_note_unwatched_epochs(void);
/* It enters a call. */
void mv_commuting_locks_at_call(void);

#endif
