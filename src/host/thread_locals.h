/* Where the running copy's threads have the thread-local variables of the program's images. */
#ifndef MV_THREAD_LOCALS_H
#define MV_THREAD_LOCALS_H

#include "host/images.h"

#include <stdint.h>

/* The image in whose variables the address lies, for any of the threads, and where their block starts; or NULL. */
const mv_image *mv_thread_locals_at(uintptr_t address, uintptr_t *block);
/* The running thread's block; 0 if that is not known. */
uintptr_t mv_own_thread_locals(const mv_image *image);

#endif
