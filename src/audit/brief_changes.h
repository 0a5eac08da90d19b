/* A send buffer is compared when its operation completes, which shows nothing of a change that has been undone. The
 * stepper sees the store. One that leaves the bytes as they were does not count. */
#ifndef MV_BRIEF_CHANGES_H
#define MV_BRIEF_CHANGES_H

#include "host/stepping/stepper.h"

/* At the start of an execution. */
void mv_brief_changes_begin(void);
/* The running rank is about to make the store; and it has made all those. */
void mv_before_store(const mv_stepped_access *store);
void mv_after_stores(void);

#endif
