/* A buffer that is in flight is left alone: it is not changed, and no other buffer overlaps it. */
#ifndef MV_BUFFERS_H
#define MV_BUFFERS_H

#include "requests/request.h"

/* For a plain load or store of the running rank, at that return address: NULL, or a finding to report. */
struct mv_finding *mv_guards_race_with(const void *site, const void *start, size_t bytes, bool writes);

/* NULL, or says whether any of these addresses of the running rank show what is written at others. */
extern bool (*mv_memory_may_alias)(uintptr_t low, uintptr_t high);

#endif
