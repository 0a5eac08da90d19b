/* The timed driver: one execution, in which simulated time settles every choice. */
#ifndef MV_SIMULATOR_H
#define MV_SIMULATOR_H

#include "host/host.h"

_Noreturn void mv_simulate(const mv_program *program);

#endif
