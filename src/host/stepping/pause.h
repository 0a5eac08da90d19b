/* The part of the stepper that a switch between copies needs. */
#ifndef MV_STEPPING_PAUSE_H
#define MV_STEPPING_PAUSE_H

#include <stdbool.h>

extern volatile bool mv_is_stepping;
/* It is mv_stepper_start, once a copy has been stepped. */
extern void (*mv_stepper_restart)(void);

void mv_stepper_pause(void);

#endif
