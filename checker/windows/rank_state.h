/* The state of a rank that is in a loop on a window. */
#ifndef MV_WINDOWS_RANK_STATE_H
#define MV_WINDOWS_RANK_STATE_H

#include <stdint.h>

/* The running rank reads a clock. */
void mv_note_clock_read(void);
/* A hash of the running rank as it has entered its call; 0 if its state is not fully known. */
uint64_t mv_rank_state(void);

#endif
