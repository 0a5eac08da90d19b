/* Proves that a loop of the program never ends, by abstract interpretation. A lap is emulated, whatever it changes
 * becomes unknown, and so on until a lap changes nothing more. If every path has come back to the start all along, what
 * the loop changes, such as a count of its laps, has no bearing on its end. Other copies are taken to do nothing. */
#ifndef MV_FORESIGHT_H
#define MV_FORESIGHT_H

#include "host/emulator.h"

/* Calls of which all paths must make the same. */
typedef struct mv_trail {
    int calls;
    uint64_t hash;
} mv_trail;

/* The machine is about to run code that is not the program's own. True if that is a function whose effect has been
 * applied to it. */
typedef bool mv_stand_in(mv_machine *machine, mv_trail *trail);

/* -1 if it cannot tell; otherwise the number of calls in a lap's trail. `stand_in` may be NULL. */
int mv_foresee_endless_loop(const mv_machine *start, mv_stand_in *stand_in, int most_steps);
/* What the task returns, or -1 if it faults: a path that the program never takes may read where nothing is mapped. */
int mv_foresee_safely(int (*task)(const mv_machine *), const mv_machine *start);
/* For the handler of faults. It does not return if such a task is running. */
void mv_foresight_take_fault(void);

#endif
