#include "api/routes.h"

#include "host/images.h"
#include "host/linking.h"

#include <dlfcn.h>
#include <stddef.h>

void mv_route_to_profilers(void) {
    int count, own = 0;
    const mv_image *images = mv_images(&count);
    for (int i = 0; i < count; i++)
        own += images[i].own;
    for (const mv_route *route = mv_routes; own > 1 && route->name; route++) {
        for (mv_linkage *each = NULL; (each = mv_linkage_after(each));) {
            void *next = mv_linkage_next(each, mv_routes, route->name);
            if (next && mv_is_own_code(next))
                mv_linkage_bind(each, route->target, next);
        }
        void *next = mv_linkage_after(NULL) ? NULL : dlsym(RTLD_NEXT, route->name);
        if (next && mv_is_own_code(next))
            *(void **)route->target = next;
    }
}
