/* An execution may find that it should have begun otherwise. It is then dropped, and run once more. */
#ifndef MV_EXPLORE_AGAIN_H
#define MV_EXPLORE_AGAIN_H

#include <stdbool.h>

/* At the start of an execution. */
void mv_again_begin(void);
/* From the running rank, which it halts. */
void mv_run_again(void);
bool mv_must_run_again(void);

#endif
