#include "host/atomic_lines.h"

#include "host/catalogue.h"

bool mv_is_on_atomic_line(const void *site) {
    return mv_catalogue_about(MV_ABOUT_ATOMICITY, (uintptr_t)site) != 0;
}
