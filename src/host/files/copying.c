#include "host/files/copying.h"

#include "base/alloc.h"
#include "host/layer/copies.h"
#include "host/layer/opening.h"

#include <fcntl.h>
#include <sys/mman.h>

typedef struct mapping {
    mv_file_id id;
    char *start;
    long bytes, protection, offset;
} mapping;

/* The shared ones, of the user's own files. */
static MV_ARRAY(mapping) mappings;

void mv_copying_spawn(void) {
    mappings = (__typeof__(mappings)){0};
}

static long open_copy(mv_file_id id, int flags) {
    char copy[MV_PATH_ROOM];
    mv_layer_must(mv_fill_copy(id, MV_NEEDS_CONTENTS, copy));
    return mv_layer_must(MV_KERNEL(open, copy, (flags & (O_ACCMODE | O_APPEND | O_NONBLOCK)) | O_CLOEXEC));
}

static void move_open_file(mv_open_file *file) {
    long copy = open_copy(file->id, file->flags);
    MV_KERNEL(lseek, copy, MV_KERNEL(lseek, file->parked, 0, SEEK_CUR), SEEK_SET);
    mv_open_file_replace(file, (int)copy);
    MV_KERNEL(close, copy);
    file->is_lower = false;
}

static void move_mapping(const mapping *old) {
    long copy = open_copy(old->id, O_RDONLY);
    mv_kernel(SYS_mmap, (long)old->start, old->bytes, old->protection, MAP_SHARED | MAP_FIXED, copy, old->offset);
    MV_KERNEL(close, copy);
}

static bool is_to_move(mv_file_id id, const mv_file_id *only) {
    char copy[MV_PATH_ROOM];
    return (!only || mv_is_same_file(id, *only)) && mv_has_copy(id, copy);
}

static void move(const mv_file_id *only) {
    MV_LIST_EACH (link, &mv_open_files) {
        mv_open_file *file = MV_CONTAINER(link, mv_open_file, among_all);
        if (file->is_lower && is_to_move(file->id, only))
            move_open_file(file);
    }
    for (int i = mappings.count - 1; i >= 0; i--) {
        if (is_to_move(mappings.items[i].id, only)) {
            move_mapping(&mappings.items[i]);
            mappings.items[i] = mappings.items[--mappings.count];
        }
    }
}

void mv_move_to_copy(mv_file_id id) {
    move(&id);
}

void mv_move_all_to_copies(void) {
    move(NULL);
}

void mv_prepare_writing(mv_open_file *file) {
    char copy[MV_PATH_ROOM];
    struct stat status;
    if (!file->is_pending)
        return;
    if (file->is_lower && MV_KERNEL(fstat, file->parked, &status) == 0)
        mv_layer_must(mv_copy_up(file->lower, &status, MV_NEEDS_CONTENTS, copy));
    if (file->is_lower)
        mv_move_to_copy(file->id);
    if (!(file->flags & O_APPEND))
        mv_prepare_overwriting(file->parked);
    file->is_pending = false;
}

long mv_map_file(mv_open_file *file, const mv_system_call *call) {
    const long *given = call->arguments;
    if (given[3] & MAP_SHARED) /* mprotect may yet let it write */
        mv_prepare_writing(file);
    if (given[3] & MAP_SHARED && (file->flags & (O_ACCMODE | O_APPEND)) == (O_RDWR | O_APPEND))
        mv_prepare_overwriting(file->parked);
    long start = mv_forward(call);
    if (start > 0 && file->is_lower && given[3] & MAP_SHARED)
        MV_PUSH(mappings, (mapping){file->id, (char *)start, given[1], (int)given[2], given[5]});
    return start;
}

void mv_forget_file_mappings(const char *start, size_t bytes) {
    for (int i = mappings.count - 1; i >= 0; i--) {
        const mapping *known = &mappings.items[i];
        if (start < known->start + known->bytes && known->start < start + bytes)
            mappings.items[i] = mappings.items[--mappings.count];
    }
}
