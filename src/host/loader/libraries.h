/* The libraries that a copy has opened for itself, each with those that it needs. */
#ifndef MV_LIBRARIES_H
#define MV_LIBRARIES_H

#include "host/images.h"

/* For the running copy. Runs the constructors that have not run for it. `flags` are those of dlopen. */
void mv_library_open(const mv_image *image, int flags);
/* After the last of these its destructors run, and its globals are as new. */
void mv_library_close(const mv_image *image);
/* True for what the program has started with, too. */
bool mv_library_is_open(const mv_image *image);
/* Goes through those that were opened with RTLD_GLOBAL, from and to NULL. */
const mv_image *mv_global_library_after(const mv_image *image);
/* At the copy's exit. */
void mv_libraries_destruct(void);

#endif
