/* The process's real signals. faults.c has the fatal ones, and outside_signals.c the others. */
#ifndef MV_SIGNALS_H
#define MV_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

/* Takes over the signals that end a process, other than faults. */
void mv_signals_prepare(void);
/* In a child: gives all signals back, and makes its parent's dispositions and mask the real ones. */
void mv_signals_restore(void);
/* One that reports a crash, whatever handler a copy has for it. */
bool mv_is_fault_signal(int number);
/* One of those, or one that mpiverse's own timers use. */
bool mv_is_host_signal(int number);
/* From now on a fault ends the process quietly. */
void mv_host_quit_on_fault(int status);

/* From now on these signals are passed on to the copies when another process sends them. */
void mv_signals_catch(uint64_t set);
/* How many have been sent so. */
unsigned mv_signals_arrived(void);
/* Makes those that are for the running copy pending. */
void mv_signals_take_arrivals(void);
/* If the running copy is blocked in the kernel after so many real nanoseconds, its next timer rings. INT64_MAX is
 * never. */
void mv_signals_limit_blocking(int64_t nanoseconds);
/* Whether that has taken a timer of the kernel's. */
bool mv_signals_have_timer(void);
/* A copy that has timers goes on. Its limit holds again, though it may be up to three times as long. */
void mv_signals_at_resume(void);
/* From the watch's handler, while a copy runs. */
void mv_signals_at_tick(void);

#endif
