/* Under audit: watches the buffers that are in flight, for changes and for overlaps. Otherwise these do nothing. */
#ifndef MV_GUARDS_H
#define MV_GUARDS_H

#include "mpi_model/datatype.h"
#include "requests/request.h"

/* The request starts to read `data`, or with `written` to write it. */
void mv_guard(mv_request *request, const mv_data *data, bool written);
/* The buffers are the program's again. With a `call`, reports those that have changed meanwhile. */
void mv_guards_lift(mv_request *request, const mv_call *call);
/* For a call that reads one buffer while it writes another. */
void mv_guard_apart(const mv_call *call, const mv_data *read, const mv_data *written);

#endif
