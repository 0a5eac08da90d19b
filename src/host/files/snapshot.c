#include "host/files/snapshot.h"

#include "base/alloc.h"
#include "base/kernel.h"
#include "base/map.h"
#include "host/files/descriptors.h"
#include "host/files/saved_layer.h"

#include <fcntl.h>
#include <string.h>

typedef struct saved_file {
    mv_open_file state; /* its `parked` is the snapshot's own duplicate */
    long offset, status_flags;
    char *folder; /* the real path, if it is one; a folder of the layer does not keep its inode */
} saved_file;

typedef struct saved_descriptor {
    int copy, number;
    bool closes_on_exec;
    const saved_file *file; /* NULL for a standard stream that is closed */
} saved_descriptor;

struct mv_files_snapshot {
    int copies;
    mv_saved_layer *layer;
    MV_ARRAY(saved_descriptor) descriptors;
};

static char *copy_of(const char *text) {
    return text ? mv_copy_text(text) : NULL;
}

static mv_open_file duplicate_of(const mv_open_file *file) {
    mv_open_file state = *file;
    state.path = copy_of(file->path);
    state.lower = copy_of(file->lower);
    return state;
}

static saved_file *save_file(mv_files_snapshot *snapshot, const mv_open_file *file) {
    char path[MV_PATH_ROOM];
    struct stat status;
    saved_file *saved = MV_NEW(saved_file);
    saved->state = duplicate_of(file);
    saved->state.parked = (int)mv_layer_must(mv_park_descriptor(file->parked));
    saved->offset = MV_KERNEL(lseek, file->parked, 0, SEEK_CUR);
    saved->status_flags = MV_KERNEL(fcntl, file->parked, F_GETFL);
    mv_layer_must(MV_KERNEL(fstat, file->parked, &status));
    if (S_ISDIR(status.st_mode) && mv_real_path_of(file->parked, path) > 0)
        saved->folder = copy_of(path);
    if (file->path && !file->is_lower && status.st_nlink == 0)
        mv_save_unnamed_file(snapshot->layer, saved->state.parked);
    return saved;
}

static void save_table(mv_files_snapshot *snapshot, int copy) {
    mv_map saved = {0};
    mv_descriptors_switch(copy);
    for (int number = 0; number < mv_descriptors_end(); number++) {
        const mv_open_file *file = mv_open_file_at(number);
        if (!file && (number >= MV_STREAMS || mv_is_inherited_stream(number)))
            continue;
        if (file && !mv_map_get(&saved, (uintptr_t)file))
            mv_map_put(&saved, (uintptr_t)file, save_file(snapshot, file));
        MV_PUSH(snapshot->descriptors, (saved_descriptor){copy, number, MV_KERNEL(fcntl, number, F_GETFD) == FD_CLOEXEC,
                                                          mv_map_get(&saved, (uintptr_t)file)});
    }
    mv_map_clear(&saved);
}

mv_files_snapshot *mv_files_save(int copies) {
    int owner = mv_descriptors_owner();
    mv_files_snapshot *snapshot = MV_NEW(mv_files_snapshot);
    *snapshot = (mv_files_snapshot){.copies = copies, .layer = mv_save_layer()};
    for (int copy = 0; copy < copies; copy++)
        save_table(snapshot, copy);
    mv_descriptors_switch(owner);
    MV_LIST_EACH (link, &mv_open_files) {
        const mv_open_file *file = MV_CONTAINER(link, mv_open_file, among_all);
        if (file->is_common)
            save_file(snapshot, file);
    }
    return snapshot;
}

static void rewind_file(const saved_file *saved) {
    int parked = saved->state.parked;
    long folder = saved->folder ? MV_KERNEL(open, saved->folder, saved->status_flags | O_CLOEXEC) : -1;
    if (folder >= 0) {
        MV_KERNEL(dup3, folder, parked, O_CLOEXEC);
        MV_KERNEL(close, folder);
    }
    MV_KERNEL(fcntl, parked, F_SETFL, saved->status_flags);
    MV_KERNEL(lseek, parked, saved->offset, SEEK_SET);
}

static void restore_descriptor(const saved_descriptor *saved, mv_map *restored) {
    mv_descriptors_switch(saved->copy);
    if (!saved->file) {
        MV_KERNEL(close, saved->number);
        mv_descriptor_remove(saved->number);
        return;
    }
    mv_open_file *known = mv_map_get(restored, (uintptr_t)saved->file);
    if (!known)
        rewind_file(saved->file);
    MV_KERNEL(dup3, saved->file->state.parked, saved->number, saved->closes_on_exec ? O_CLOEXEC : 0);
    mv_open_file *file = mv_descriptor_add(saved->number, known);
    if (!file)
        mv_die("too many files are open to go back to a snapshot");
    if (known)
        return;
    mv_open_file state = duplicate_of(&saved->file->state);
    state.references = file->references;
    state.parked = file->parked;
    state.among_all = file->among_all;
    *file = state;
    mv_map_put(restored, (uintptr_t)saved->file, file);
}

void mv_files_restore(const mv_files_snapshot *snapshot) {
    int owner = mv_descriptors_owner();
    mv_map restored = {0};
    mv_descriptors_clear(snapshot->copies);
    mv_restore_layer(snapshot->layer);
    for (int i = 0; i < snapshot->descriptors.count; i++)
        restore_descriptor(&snapshot->descriptors.items[i], &restored);
    mv_map_clear(&restored);
    mv_descriptors_switch(owner);
}
