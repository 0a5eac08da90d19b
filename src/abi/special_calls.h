/* The calls whose forms do not say all: those that take callbacks, or whose arguments depend on each other. */
#ifndef MV_SPECIAL_CALLS_H
#define MV_SPECIAL_CALLS_H

#include "abi/arguments.h"

/* Calls the body, once the arguments have been copied. */
long mv_invoke(mv_translator *self);

#endif
