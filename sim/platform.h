/* Loads the job's platform into SimGrid, and turns SimGrid's complaints into one sentence each. */
#ifndef MV_PLATFORM_H
#define MV_PLATFORM_H

#include "sim/network.h"

void mv_platform_load(const char *const *host_names);
/* SimGrid has aborted or crashed. */
__attribute__((noreturn)) void mv_platform_fault(int signal);

/* Prints SimGrid's messages, if the user has asked for some. */
void mv_platform_show_log(void);

double mv_platform_speed(int host);
/* These three are for the engine alone, never for a rank. */
void mv_platform_start_flow(double now, int source, int destination, double bytes, mv_activity *activity);
void mv_platform_start_computation(double now, int host, double flops, mv_activity *activity);
/* Moves *now to `limit`, or to an earlier time at which activities finish, and tells those. */
void mv_platform_advance(double *now, double limit);
/* Activities call this as they finish. */
void mv_platform_activity_ended(void);
bool mv_platform_is_busy(void);

#endif
