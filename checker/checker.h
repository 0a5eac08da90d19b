/* The engine that explores every execution that MPI allows, or repeats one from a schedule. */
#ifndef MV_CHECKER_H
#define MV_CHECKER_H

#include "host/host.h"

_Noreturn void mv_check(const mv_program *program);

#endif
