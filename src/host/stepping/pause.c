#include "host/stepping/pause.h"

volatile bool mv_is_stepping;
void (*mv_stepper_restart)(void);

/* The stepper stops where it meets this. Only a signal handler gets here without that. */
__attribute__((noinline)) void mv_stepper_pause(void) {
    mv_is_stepping = false;
}
