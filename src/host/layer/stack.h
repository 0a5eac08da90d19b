/* A stack for the layer's work. Its buffers would not fit on that of posix_spawn's child, and what it left on a copy's
 * would show in fingerprints. */
#ifndef MV_LAYER_STACK_H
#define MV_LAYER_STACK_H

#include "base/kernel.h"

/* The handler must not yield, unless it is for good. */
long mv_on_layer_stack(mv_call_handler *handler, mv_system_call *call);

#endif
