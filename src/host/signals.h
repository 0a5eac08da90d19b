/* The signals that the host takes for itself. faults.c has the fatal ones, and libc_signals.c the others. */
#ifndef MV_SIGNALS_H
#define MV_SIGNALS_H

#include <stdbool.h>

/* Takes over the signals that end a process, other than faults. */
void mv_signals_prepare(void);
/* Gives all signals back, in a child. */
void mv_signals_restore(void);
/* One whose handler a copy cannot replace. */
bool mv_is_host_signal(int number);
/* From now on a fault ends the process quietly. */
void mv_host_quit_on_fault(int status);

#endif
