#include "rma/access.h"

uint64_t mv_access_ticks;

void mv_access_complete(mv_access *access) {
    if (!access)
        return;
    access->is_complete = true;
    access->tick = ++mv_access_ticks;
    access->completer = mv_self->id;
    access->moment = mv_the_driver.ordering->moment();
}

bool mv_access_is_past(const mv_access *access) {
    return access->is_complete && (access->completer == mv_self->id || mv_the_driver.ordering->is_past(access->moment));
}
