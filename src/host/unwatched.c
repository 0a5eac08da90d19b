#include "host/unwatched.h"

#include <dlfcn.h>

void *(*mv_copy_unwatched)(void *to, const void *from, size_t bytes);
void *(*mv_find_unwatched)(const void *bytes, size_t length, const void *wanted, size_t wanted_length);

void mv_unwatched_prepare(void) {
    void *library = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    *(void **)&mv_copy_unwatched = dlsym(library, "memcpy");
    *(void **)&mv_find_unwatched = dlsym(library, "memmem");
}
