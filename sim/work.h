/* The time that the running rank spends outside MPI: computing, sleeping and reading clocks. */
#ifndef MV_WORK_H
#define MV_WORK_H

#include <stdbool.h>

/* Reads the job's options. */
void mv_work_configure(void);
/* Whether the real time between calls is charged. */
bool mv_work_is_measured(void);

/* The rank's own code starts, or goes on. */
void mv_work_begin_measuring(void);
/* The real processor time that it has taken since; 0 unless computation is measured. */
double mv_work_measured(void);
/* Brings the simulation up to where the running rank's own code has got. */
void mv_work_catch_up(void);
/* It has got so much further, which the simulation makes up for later if that is little. */
void mv_work_run_ahead(double seconds);
double mv_work_read_clock(void);
void mv_work_sleep(double seconds);
/* The rank may be waiting for another to change its memory, in a way that takes no time by itself. If that is sure, or
 * goes on for long, it takes growing steps. */
void mv_work_idle(bool is_sure);
void mv_work_compute(double flops);
void mv_work_compute_for(double seconds, bool on_this_machine);

/* For the driver, once no rank can run. */
void mv_work_start_computations(void);

#endif
