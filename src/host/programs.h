/* Which program each copy runs. */
#ifndef MV_PROGRAMS_H
#define MV_PROGRAMS_H

#include "host/host.h"

void mv_programs_prepare(const mv_program *program);
const mv_program *mv_program_of(int copy);

#endif
