/* Where the C library's system calls on files arrive, in the process of the copies. */
#ifndef MV_DISPATCH_H
#define MV_DISPATCH_H

#include "base/kernel.h"
#include "host/layer/layer.h"

extern const mv_layer_client mv_client_for_copies;

void mv_dispatch_spawn(void);
/* A handler for host/layer/wrappers.h. */
long mv_dispatch(mv_system_call *call);
/* The running copy is about to use a file. */
void mv_count_use_of_file(void);
/* What the copies have written to the stdout and stderr that they started with, in all. */
size_t mv_printed_bytes(void);

#endif
