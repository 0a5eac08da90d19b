/* Under audit: watches the buffers that are in flight, for changes and for overlaps. Otherwise these do nothing. */
#ifndef MV_GUARDS_H
#define MV_GUARDS_H

#include "mpi_model/datatype.h"
#include "requests/request.h"

/* The request starts to read `data`, or with `written` to write it. */
void mv_guard(mv_request *request, const mv_data *data, bool written);
/* The buffers are the program's again. With a `call`, reports those that have changed meanwhile. */
void mv_guards_lift(mv_request *request, const mv_call *call);
typedef struct mv_use {
    const mv_data *data;
    bool written;
} mv_use;

/* Reports a call that writes memory which it also reads, or writes a second time. */
void mv_guard_apart(const mv_call *call, const mv_use *uses, int count);

#endif
