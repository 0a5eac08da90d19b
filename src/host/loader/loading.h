/* Brings libraries into the process, once for all copies, and never takes them out again. */
#ifndef MV_LOADING_H
#define MV_LOADING_H

#include "host/images.h"

/* As dlopen does for the code at `caller`, but the constructors of the program's own libraries do not run, and each
 * copy will find their globals as they are now. */
void *mv_load(const char *path, int flags, const void *caller);
/* Before any other library: a name that is loaded already wins over every run path. */
void mv_load_stand_ins(void);
/* NULL for a library that the C library has loaded for itself. */
const mv_image *mv_image_of_handle(void *handle);
/* NULL unless the dynamic linker knows a loaded library by that name. */
void *mv_handle_of_loaded(const char *name);

#endif
