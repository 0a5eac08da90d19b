#include "api/routes.h"

#include "host/images.h"

#include <dlfcn.h>

void mv_route_to_profilers(void) {
    int count, own = 0;
    const mv_image *images = mv_images(&count);
    for (int i = 0; i < count; i++)
        own += images[i].own;
    for (const mv_route *route = mv_routes; own > 1 && route->name; route++) {
        void *next = dlsym(RTLD_NEXT, route->name);
        if (next && mv_is_own_code(next))
            *(void **)route->target = next;
    }
}
