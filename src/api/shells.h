/* The generated shells of the calls, which take their arguments as MPICH does. */
#ifndef MV_SHELLS_H
#define MV_SHELLS_H

#include "functions.h"

/* From MV_FIRST_CALL on, in the order of mv_function. */
extern void (*const mv_shells[MV_FUNCTIONS - MV_FIRST_CALL])(void);

#endif
