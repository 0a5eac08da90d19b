/* Lets a benchmark end that multiplies its work until the clock has moved far enough.
 *
 * Computation takes no time, and to measure it would make runs differ. So such a loop is known by its shape: from one
 * reading of a clock to the next some number keeps growing by one factor, while the rank makes the same MPI calls, or
 * more of them, in no more time. Once the number has grown a thousandfold, the readings take time, and more in each
 * lap. */
#ifndef MV_DOUBLING_H
#define MV_DOUBLING_H

/* At the start of an execution. */
void mv_doubling_begin(void);
/* The running rank enters a call. */
void mv_doubling_at_call(void);
/* It reads a clock, after `spent` seconds in all. Returns the seconds that must pass first, which is mostly 0. */
double mv_doubling_at_clock(double spent);

#endif
