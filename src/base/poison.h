/* In a sanitized build, tells AddressSanitizer which of mpiverse's own memory is out of bounds. */
#ifndef MV_POISON_H
#define MV_POISON_H

#ifdef MV_SANITIZED
#include <sanitizer/asan_interface.h>
#define MV_POISON(start, bytes) __asan_poison_memory_region(start, bytes)
#define MV_UNPOISON(start, bytes) __asan_unpoison_memory_region(start, bytes)
#else
#define MV_POISON(start, bytes) ((void)(start), (void)(bytes))
#define MV_UNPOISON(start, bytes) ((void)(start), (void)(bytes))
#endif

#endif
