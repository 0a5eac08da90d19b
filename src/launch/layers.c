#include "launch/layers.h"

#include "base/folders.h"
#include "wire/journal.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>

static char *folder;
static bool stays;

/* The name cannot be guessed, so nobody else can have made it first. */
const char *mv_layers_folder(void) {
    if (folder)
        return folder;
    g_autofree char *real = realpath(g_get_tmp_dir(), NULL), *unique = g_uuid_string_random();
    folder = g_strdup_printf("%s/" MV_LAYERS_PREFIX "%s", real ? real : g_get_tmp_dir(), unique);
    atexit(mv_layers_remove);
    return folder;
}

void mv_layers_remove(void) {
    if (folder && !stays)
        mv_remove_tree(folder);
}

void mv_layers_leave(void) {
    stays = true;
}
