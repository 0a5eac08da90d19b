#include "checker/machine/node_names.h"

#include "mpi_model/machine.h"

#include <string.h>

enum { BYTES_LOOKED_AT = 4096 };

static bool is_known;

void mv_node_names_begin(void) {
    is_known = false;
}

static const char *name_of(int rank) {
    return mv_world.setup.host_names[mv_node_of(rank)];
}

const char *mv_unheeded_node_name(int rank) {
    is_known = true;
    return name_of(rank);
}

void mv_look_for_node_name(const mv_message *message) {
    const char *name = is_known && message->payload ? name_of(message->sender->id) : NULL;
    if (name && memmem(message->payload, (size_t)MV_MIN(message->bytes, BYTES_LOOKED_AT), name, strlen(name)))
        mv_node_shown(message->sender->id);
}
