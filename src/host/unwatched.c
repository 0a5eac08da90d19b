#include "host/unwatched.h"

#include <dlfcn.h>

void *(*mv_copy_unwatched)(void *to, const void *from, size_t bytes);

void mv_unwatched_prepare(void) {
    *(void **)&mv_copy_unwatched = dlsym(dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD), "memcpy");
}
