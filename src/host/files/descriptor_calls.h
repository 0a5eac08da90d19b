/* The system calls of the running copy that make, duplicate and close descriptors. */
#ifndef MV_DESCRIPTOR_CALLS_H
#define MV_DESCRIPTOR_CALLS_H

#include "base/kernel.h"
#include "host/files/descriptors.h"

/* The call is in its general form. False if it is none of those. */
bool mv_descriptor_call(const mv_system_call *call, long *result);
/* The kernel has closed it, or put another file in its place. */
void mv_descriptor_gone(int descriptor);

#endif
