/* Spares the search the orders of locks whose epochs commute.
 *
 * An epoch is *short* if its rank does nothing in it that could wait for another, or that another could see outside the
 * windows. If all that an exclusive lock could hold up are short, locks cause no deadlock, and their order shows only
 * through accesses that conflict. So the search may *skip* the locks: every real execution is one of those that are
 * left, up to its first pair of conflicting accesses that only locks have ordered, and the race rule sees that pair.
 * Two accesses that nothing orders without the locks are also unordered in some order of the locks.
 *
 * The first lock of an execution is a choice. Branch 0 takes the locks, and is left after one execution if that has
 * short epochs in many orders. Branch 1 skips them. It is left for branch 2, which takes them for good, at a conflict,
 * at a long epoch, and at any new finding, whose schedule would lack the locks. */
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
/* Leaves the branch that skips locks. False if the execution is in another. */
bool mv_insist_on_locks(void);
/* Then nothing that the execution still does counts. */
bool mv_lacks_locks(void);
/* At the entry of a call. If the branch is to be left, returns its node, and otherwise -1. */
int mv_commuting_locks_at_call(void);
/* After an execution and its backtrack points. If its branch is to be left, it drops the nodes below. */
void mv_commuting_locks_end(void);

#endif
