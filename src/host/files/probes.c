#include "host/files/probes.h"

#include "host/files/descriptors.h"
#include "host/files/observer.h"
#include "host/layer/calls.h"
#include "host/layer/lookup.h"
#include "host/process.h"

#include <string.h>

static bool find(const mv_system_call *call, mv_found *found) {
    return mv_look_up_path((int)call->arguments[0], (const char *)call->arguments[1], true, found) == 0 &&
           found->exists && !found->is_foreign;
}

bool mv_probe_comes_early(const mv_system_call *call) {
    mv_found found;
    if (!mv_watches_files || !mv_layer.is_made || !find(call, &found) || !S_ISDIR(found.status.st_mode) || *found.lower)
        return false;
    return mv_file_watcher->comes_early(mv_file_watcher->place(mv_running->id, NULL, NULL), found.path);
}

/* The runtimes of the languages look at files for their own ends. Where uses are watched, Fortran's has not. */
static bool may_want_size(const void *caller) {
    Dl_info symbol;
    const mv_image *image = mv_image_at(caller);
    if (image && image == mv_image_named("libstdc++.so"))
        return dladdr(caller, &symbol) && symbol.dli_sname && strstr(symbol.dli_sname, "file_size");
    return image && image->own && (!mv_is_in_fortran_runtime(caller) || mv_watches_files);
}

static void use_size(const char *path, mv_file_id id) {
    mv_layer.client->use(&(mv_file_use){MV_READ_OF_SIZE, path, .id = id});
}

void mv_note_status(const mv_system_call *call) {
    int descriptor = (int)call->arguments[0];
    const char *path = (const char *)call->arguments[1];
    const struct stat *status = (const struct stat *)call->arguments[2];
    const mv_open_file *file = mv_open_file_at(descriptor);
    mv_found found;
    if (!S_ISREG(status->st_mode) || !may_want_size(call->caller))
        return;
    if (path && *path && find(call, &found)) {
        if (*found.lower)
            mv_layer.client->input(MV_ON_CONTENTS, descriptor, path);
        use_size(found.path, mv_id_of(status));
    } else if (file && file->path) {
        use_size(file->path, file->id);
    }
}

void mv_note_change_of_status(const mv_system_call *call) {
    if (call->number != SYS_fchmodat2 && call->number != SYS_fchownat && call->number != SYS_utimensat)
        return;
    const char *path = (const char *)call->arguments[1];
    const mv_open_file *file = path && *path ? NULL : mv_open_file_at((int)call->arguments[0]);
    if (file && file->path)
        mv_layer.client->use(&(mv_file_use){MV_LOOKUP, file->path, .sets_status = true, .is_glimpse = true});
}
