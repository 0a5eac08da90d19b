/* The program's standard streams during a search: its output is dropped, or kept for each rank, and its input is the
 * same in every execution. */
#ifndef MV_OUTPUT_H
#define MV_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void mv_output_prepare(bool keeps);
void mv_output_begin(void);
/* For an execution that starts from a snapshot. */
void mv_output_resume(void);
/* These two return 0, or the bound on what is kept if the rank has passed it: while it runs, and after it has. */
size_t mv_output_exceeded(void);
size_t mv_output_collect(int rank);
/* Tells the launcher what each rank has printed, if that is kept. */
void mv_output_send(void);
/* How much of the running rank's output is being kept. */
uint64_t mv_output_kept(int rank);
/* Changes whenever the running rank prints. */
uint64_t mv_output_position(void);

#endif
