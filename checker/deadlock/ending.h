/* Judges an execution in which no rank can go on: deadlocks, and what was started and never finished. */
#ifndef MV_ENDING_H
#define MV_ENDING_H

void mv_judge_ending(void);

#endif
