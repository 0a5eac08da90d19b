/* The library that brings the layer into a program that a copy starts. It is linked with -z initfirst. */
#include "host/layer/child.h"
#include "host/layer/wrappers.h"

#include <dlfcn.h>
#include <unistd.h>

__attribute__((constructor)) static void join_layer(int argc, char **argv, char **environment) {
    static Dl_info own;
    (void)argc, (void)argv;
    environ = environment; /* the C library has yet to set it */
    if (dladdr(&own, &own) && mv_child_inherit(own.dli_fname))
        mv_take_over_wrappers(MV_WRAPPERS_OF_OPENING | MV_WRAPPERS_OF_LAYER, mv_call_of_child);
}
