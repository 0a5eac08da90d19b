/* Futexes, on which C++'s futures and atomics wait, and GCC's OpenMP. */
#ifndef MV_THREADS_FUTEXES_H
#define MV_THREADS_FUTEXES_H

#include <stdbool.h>

/* The system call, for a copy that has threads. An error is negative. */
long mv_futex(const long arguments[6], const void *caller);
/* From now on that also serves the image's own instructions for the call, which the C library never sees. */
void mv_futexes_catch_in(const void *code);

#endif
