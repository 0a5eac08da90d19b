/* The system calls that the layer answers in the same way for a copy and for its children. */
#ifndef MV_LAYER_CALLS_H
#define MV_LAYER_CALLS_H

#include "base/kernel.h"

#include <stdbool.h>

/* Turns an older form of a call into the most general one, such as open into openat. */
void mv_generalise(mv_system_call *call);
/* For such a call, other than openat. False if the layer has no say in it. */
bool mv_layer_answer(const mv_system_call *call, long *result);

#endif
