/* What the launcher has asked for. It is read once, and outlives every execution. */
#ifndef MV_JOB_H
#define MV_JOB_H

#include "mpi_model/world.h"
#include "wire/wire.h"

/* False if this process has no job, or is only a wrapper, such as a debugger, around the program that has. It runs
 * before the C library's constructors. */
bool mv_job_open(char **environment);
/* The path of this process's executable. */
const char *mv_job_program(void);
/* Once: whether a front has started a program with this job before. */
bool mv_job_was_taken(void);
/* Removes the launcher's traces from the environment. */
void mv_job_restore_environment(void);

/* Moves `field`, which starts as all zeroes, to the next one with that key. */
bool mv_job_next(const char *key, mv_field *field);
/* NULL if it is absent. */
const char *mv_job_text(const char *key);
double mv_job_number(const char *key, double fallback);
/* The ranks, their hosts, the profile and the forced algorithms; the driver fills in the rest. */
mv_setup mv_job_setup(void);
int mv_job_host_count(void);

#endif
