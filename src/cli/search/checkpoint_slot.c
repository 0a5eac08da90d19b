#include "cli/search/checkpoint_slot.h"

#include "cli/base/writing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Marks the name as in use until this process ends. False if another has marked it too. The mark is a shared lock on
 * one byte of the folder: that needs no file of its own, and outlasts each replacement of the checkpoint. */
static bool mark_name(const char *folder, const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    struct flock own = {.l_type = F_RDLCK, .l_start = g_str_hash(name), .l_len = 1}, other = own;
    other.l_type = F_WRLCK;
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fcntl(descriptor, F_OFD_SETLK, &own) != 0 || fcntl(descriptor, F_OFD_GETLK, &other) != 0 ||
        other.l_type == F_UNLCK)
        return true;
    close(descriptor);
    return false;
}

static void claim(mv_slot *slot, const char *folder) {
    bool is_free = mark_name(folder, slot->path);
    slot->is_claimed = true;
    if (!slot->is_default)
        return;
    if (!is_free) {
        g_autofree char *usual = slot->path;
        slot->path = g_strdup_printf("%.*s-%08x" MV_CHECKPOINT_SUFFIX,
                                     (int)(strlen(usual) - strlen(MV_CHECKPOINT_SUFFIX)), usual, g_random_int());
    }
    slot->earlier = g_strconcat(slot->path, ".old", NULL);
    if (!g_file_test(slot->path, G_FILE_TEST_IS_REGULAR) || rename(slot->path, slot->earlier) != 0)
        g_clear_pointer(&slot->earlier, g_free);
}

static int replace(const char *path, const GString *text) {
    mv_draft draft;
    int error = mv_draft_open(&draft, path);
    if (error)
        return error;
    if (fwrite(text->str, 1, text->len, draft.file) == text->len)
        return mv_draft_commit(&draft);
    error = errno;
    fclose(draft.file);
    return error;
}

int mv_slot_write(mv_slot *slot, const GString *text) {
    g_autofree char *folder = g_path_get_dirname(slot->path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return errno;
    if (!slot->is_claimed)
        claim(slot, folder);
    int error = replace(slot->path, text);
    slot->is_written |= error == 0;
    return error;
}

void mv_slot_clear(const mv_slot *slot) {
    if ((slot->earlier && rename(slot->earlier, slot->path) == 0) || !slot->is_written)
        return;
    g_autofree char *target = realpath(slot->path, NULL);
    if (target)
        unlink(target);
}
