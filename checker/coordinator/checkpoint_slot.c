#include "checker/coordinator/checkpoint_slot.h"

#include "checker/coordinator/checkpoint_file.h"
#include "support/diagnostics.h"
#include "support/file_roles.h"
#include "support/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A checkpoint is written while the program runs, when it is not yet known which files that reads. */
void mv_slot_require_usable(const char *path) {
    struct stat file;
    mv_require_writable("checkpoint", path);
    bool exists = stat(path, &file) == 0;
    if (exists && !S_ISREG(file.st_mode))
        return;
    if (exists && file.st_size > 0 && !mv_is_checkpoint(path))
        mv_refuse("%s exists and is no checkpoint; remove it, or name another file", path);
    if (!mv_reserve_name(path))
        mv_refuse("%s is the checkpoint of a search that is still running; name another file", path);
}

/* Only an earlier checkpoint of the same search gives way. */
static char *name_for_earlier(const char *path) {
    for (int number = 1;; number++) {
        g_autofree char *name =
            number == 1 ? g_strconcat(path, ".old", NULL) : g_strdup_printf("%s.old%d", path, number);
        struct stat file;
        if (!mv_has_role(name) && (lstat(name, &file) != 0 || mv_checkpoints_are_of_one_search(path, name)))
            return g_steal_pointer(&name);
    }
}

/* Returns 0 or an errno. */
static int claim(mv_slot *slot) {
    struct stat file;
    if (slot->is_default && (mv_has_role(slot->path) || !mv_reserve_name(slot->path))) {
        g_autofree char *usual = slot->path;
        slot->path = g_strdup_printf("%.*s-%08x" MV_CHECKPOINT_SUFFIX,
                                     (int)(strlen(usual) - strlen(MV_CHECKPOINT_SUFFIX)), usual, g_random_int());
    }
    g_autofree char *target = mv_final_path(slot->path);
    if (slot->is_resumed)
        mv_reserve_name(slot->path);
    if (!slot->is_resumed && mv_descriptor_named(target) < 0 && stat(target, &file) == 0 && S_ISREG(file.st_mode) &&
        file.st_size > 0) {
        g_autofree char *earlier = name_for_earlier(target);
        if (rename(target, earlier) != 0)
            return errno;
        slot->earlier = g_steal_pointer(&earlier);
    }
    slot->is_claimed = true;
    return 0;
}

int mv_slot_write(mv_slot *slot, const GString *text, mv_secrecy secrecy) {
    g_autofree char *folder = g_path_get_dirname(slot->path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return errno;
    int error = slot->is_claimed ? 0 : claim(slot);
    if (!error)
        error = mv_try_to_write(slot->path, text->str, text->len, secrecy);
    slot->is_written |= error == 0;
    return error;
}

void mv_slot_clear(const mv_slot *slot) {
    g_autofree char *target = mv_final_path(slot->path);
    if (mv_is_input(target)) /* the program has left a file of its own there */
        return;
    if (!slot->is_resumed && !(slot->earlier && rename(slot->earlier, target) == 0) && slot->is_written)
        unlink(target);
}
