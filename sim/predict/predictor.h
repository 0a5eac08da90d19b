/* Times one collective, for each size and algorithm of the job, with no program and no payload. */
#ifndef MV_PREDICTOR_H
#define MV_PREDICTOR_H

#include "host/host.h"

_Noreturn void mv_predict(const mv_program *stub);

#endif
