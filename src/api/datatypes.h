/* Datatypes as results of other calls. */
#ifndef MV_API_DATATYPES_H
#define MV_API_DATATYPES_H

#include "api/api.h"

/* A derived type comes back as a new one, which the program frees. */
MPI_Datatype mv_hand_back_type(mv_call *call, mv_datatype *type);

#endif
