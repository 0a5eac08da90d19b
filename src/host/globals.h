/* The memory that each copy has for itself at the same addresses: the program's globals and thread-local storage, and
 * a few variables of the runtimes. Small ranges are copied in and out; host/large_globals.h has the others. */
#ifndef MV_GLOBALS_H
#define MV_GLOBALS_H

#include "host/process.h"

/* Records the ranges and what they hold now, which is what each copy starts with. */
void mv_globals_prepare(int count);
/* Likewise for a library that has been loaded since. */
void mv_globals_add(const mv_image *image);
/* Gives the running copy what it has started with, in that library. */
void mv_globals_renew(const mv_image *image);
/* Forgets whose memory is in place, and what any copy had written. */
void mv_globals_spawn(void);
/* The copy whose memory is in place, or NULL. */
mv_process *mv_globals_owner(void);
/* For any copy but that one. */
void mv_globals_install(mv_process *process);
uint64_t mv_globals_hash(uint64_t hash);
/* Only of those outside the program's images. */
uint64_t mv_globals_hash_outside(uint64_t hash);

#endif
