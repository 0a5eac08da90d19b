/* time.sleep reads a clock to work out its deadline. A loop that polls and sleeps would then never come back to one
 * state, although the script sees nothing of that time. */
#ifndef MV_PYTHON_SLEEPS_H
#define MV_PYTHON_SLEEPS_H

/* Gives the running copy a time.sleep that only sleeps. */
void mv_python_wrap_sleep(void);

#endif
