#include "mpi_model/handles.h"

#include "base/alloc.h"

enum { SERIALS = 1 << 26 };

const char *mv_kind_name(mv_kind kind) {
    static const char *const names[16] = {
        [MV_KIND_COMM] = "communicator",
        [MV_KIND_GROUP] = "group",
        [MV_KIND_DATATYPE] = "datatype",
        [MV_KIND_ERRHANDLER] = "error handler",
        [MV_KIND_OP] = "reduction op",
        [MV_KIND_INFO] = "info object",
        [MV_KIND_REQUEST] = "request",
        [MV_KIND_MESSAGE] = "message",
        [MV_KIND_WINDOW] = "window",
        [MV_KIND_KEYVAL] = "attribute key",
        [MV_KIND_MEMORY] = "block of memory",
        [MV_KIND_SESSION] = "session",
        [MV_KIND_PORT] = "port",
        [MV_KIND_FILE] = "file",
    };
    return names[kind];
}

static mv_object **slot_of(const mv_handles *handles, int handle) {
    return &handles->slots[(uint32_t)handle & (handles->capacity - 1)];
}

static void enlarge(mv_handles *handles) {
    mv_handles old = *handles;
    if (old.capacity == SERIALS)
        mv_die("a rank holds more than %d MPI handles at once", SERIALS / 2);
    handles->capacity = old.capacity ? 2 * old.capacity : 8;
    handles->slots = MV_NEW_ARRAY(mv_object *, handles->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.slots[i])
            *slot_of(handles, old.slots[i]->handle) = old.slots[i];
    mv_free(old.slots);
}

void mv_handles_reserve(mv_handles *handles, uint32_t count) {
    while (handles->capacity < count)
        enlarge(handles);
}

int mv_handles_add(mv_handles *handles, mv_kind kind, mv_object *object) {
    if (2 * handles->count >= handles->capacity)
        enlarge(handles);
    do
        handles->next_serial = (handles->next_serial + 1) % SERIALS;
    while (*slot_of(handles, (int)handles->next_serial));
    object->handle = (int)(3U << 30 | (unsigned)kind << 26 | handles->next_serial);
    *slot_of(handles, object->handle) = object;
    handles->count++;
    return object->handle;
}

void mv_handles_restore(mv_handles *handles, mv_object *object) {
    if (2 * handles->count >= handles->capacity)
        enlarge(handles);
    mv_object **slot = slot_of(handles, object->handle);
    if (*slot)
        mv_map_put(&handles->displaced, (uint32_t)object->handle, object);
    else
        *slot = object;
    handles->count++;
}

void *mv_handles_find(const mv_handles *handles, mv_kind kind, int handle) {
    if (handles->count == 0 || mv_handle_kind(handle) != kind)
        return NULL;
    mv_object *object = *slot_of(handles, handle);
    return object && object->handle == handle ? object : mv_map_get(&handles->displaced, (uint32_t)handle);
}

void mv_handles_remove(mv_handles *handles, const mv_object *object) {
    mv_object **slot = slot_of(handles, object->handle);
    if (*slot == object)
        *slot = NULL;
    else
        mv_map_remove(&handles->displaced, (uint32_t)object->handle);
    handles->count--;
}
