/* Copies that wait for another to change their memory, and call nothing meanwhile that would let the others run. */
#ifndef MV_SPINNING_H
#define MV_SPINNING_H

#include <stdbool.h>

/* `wait` is to let the other copies run. `is_endless` says that the running copy is in a loop that only another can
 * end; otherwise it has called sched_yield, or has a timer too. */
void mv_spinning_watch(void (*wait)(bool is_endless));

#endif
