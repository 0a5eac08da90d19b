#include "host/files/child_notes.h"

#include "host/files/copying.h"
#include "host/layer/child.h"
#include "host/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

static char *own_path(const char *name, char *room) {
    snprintf(room, MV_PATH_ROOM, "%s%s%d", mv_layer.root, name, mv_running->id);
    return room;
}

/* Commands that take locks are trusted to keep out of each other's way. */
static void read_uses(void) {
    char path[MV_PATH_ROOM + PATH_MAX];
    bool has_locked = MV_KERNEL(unlink, own_path(MV_LOCK_OF_CHILDREN, path)) == 0;
    long notes = MV_KERNEL(open, own_path(MV_USES_OF_CHILDREN, path), O_RDONLY | O_CLOEXEC);
    MV_KERNEL(unlink, path);
    for (mv_child_note note; MV_KERNEL(read, notes, &note, sizeof note) == sizeof note;) {
        if (note.path_bytes > sizeof path || MV_KERNEL(read, notes, path, note.path_bytes) != (long)note.path_bytes)
            break;
        note.use.path = path;
        note.use.is_glimpse |= has_locked && note.use.kind != MV_BIRTH;
        if (note.dependence)
            mv_layer.client->input(note.dependence, AT_FDCWD, path);
        else
            mv_layer.client->use(&note.use);
    }
    MV_KERNEL(close, notes);
}

/* What a command does with the descriptors that it inherits is not seen. */
static void assume_writes(void) {
    for (int descriptor = 0; descriptor < mv_descriptors_end(); descriptor++) {
        const mv_open_file *file = mv_open_file_at(descriptor);
        if (file && file->path && (file->flags & O_ACCMODE) != O_RDONLY &&
            !(MV_KERNEL(fcntl, descriptor, F_GETFD) & FD_CLOEXEC))
            mv_layer.client->use(&(mv_file_use){MV_WRITE, file->path, .is_glimpse = true});
    }
}

void mv_heed_refusal_of_children(void) {
    static char path[MV_PATH_ROOM], refusal[MV_PATH_ROOM]; /* this may run on a copy's stack */
    if (mv_layer.is_made && mv_read_link(own_path(MV_REFUSAL_OF_CHILDREN, path), refusal) > 0)
        mv_process_refuse(refusal);
}

void mv_read_notes_of_children(const int *status) {
    if (!mv_layer.is_made)
        return;
    mv_heed_refusal_of_children();
    if (status && WIFSIGNALED(*status) && WTERMSIG(*status) == SIGSYS)
        mv_layer.client->refuse(MV_PAST_THE_LAYER);
    mv_move_all_to_copies();
    read_uses();
    assume_writes();
}
