/* Under audit: watches the buffers that are in flight, for changes and for overlaps. Otherwise these do nothing. */
#ifndef MV_GUARDS_H
#define MV_GUARDS_H

#include "mpi_model/datatype.h"
#include "requests/request.h"

/* The request starts to read `data`, or with `written` to write it. */
void mv_guard(mv_request *request, const mv_data *data, bool written);
/* The buffers are the program's again. With a `call`, reports those that have changed meanwhile. */
void mv_guards_lift(mv_request *request, const mv_call *call);
/* A call with no request, such as MPI_Pack, reads one buffer and writes another before it returns. */
void mv_guard_copy(const mv_call *call, const mv_data *from, const mv_data *to);
/* For a plain load or store of the running rank, at that return address: NULL, or a finding to report. */
struct mv_finding *mv_guards_race_with(const void *site, const void *start, size_t bytes, bool writes);

/* NULL, or says whether any of these addresses of the running rank show what is written at others. */
extern bool (*mv_memory_may_alias)(uintptr_t low, uintptr_t high);

typedef struct mv_buffer_use {
    const mv_data *data;
    bool written;
} mv_buffer_use;

/* Reports a call that writes memory which it also reads, or writes a second time. */
void mv_guard_apart(const mv_call *call, const mv_buffer_use *uses, int count);

#endif
