/* What the model keeps for one rank, as parts of its fingerprint. */
#ifndef MV_LOCAL_OBJECTS_H
#define MV_LOCAL_OBJECTS_H

#include "host/fingerprint.h"
#include "mpi_model/call.h"
#include "mpi_model/datatype.h"

uint64_t mv_hash_type(uint64_t hash, const mv_datatype *type);
/* Which handles there are, the datatypes, and which requests are active. */
uint64_t mv_hash_of_objects(const mv_handles *handles);
/* For a call that has started no operation: whether it may have changed more than those and the program's memory. */
bool mv_call_leaves_trace(const mv_call *call);
void mv_fingerprint_add_call(const mv_call *call);

#endif
