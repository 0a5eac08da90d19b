/* Ranks that append to one file, create one folder, remove one name or share a mapping, with nothing to order them.
 *
 * That is no race, since most such programs do not mind who comes first. To find those that do, the search reports a
 * suspicion, and the launcher replays the execution with the ranks taking their turns from the lowest up, or from the
 * highest down. That is an execution like any other, so each error in it counts. */
#ifndef MV_FILE_TURNS_H
#define MV_FILE_TURNS_H

#include <stdbool.h>

typedef enum mv_turns { MV_UPWARDS = 1, MV_DOWNWARDS = 2 } mv_turns;

/* At the start of an execution, and at the end of one that has run out. */
void mv_turns_begin(void);
void mv_turns_end(void);
/* Those in which the later of these two ranks would have come first. */
mv_turns mv_turns_to_reverse(int earlier, int later);
/* The program may be able to tell these from the turns that it has had. */
void mv_want_turns(mv_turns turns);

/* At a standstill, before all else. False if no rank waits for its turn. */
bool mv_give_turn(void);
/* Locks are granted only when all have had their turns. So on the way down, a rank that is about to look at the locks
 * waits until the schedule has no step to make. The second is for that standstill. */
void mv_let_locks_pass(void);
bool mv_give_late_turn(void);

#endif
