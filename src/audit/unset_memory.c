#include "audit/unset_memory.h"

#include "base/unset_pattern.h"
#include "host/heaps.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"
#include "requests/request.h"

#include <string.h>

enum { ELEMENTS_LOOKED_AT = 16 };

/* The first to be given the pattern. */
static struct {
    const mv_rank *rank;
    mv_origin origin;
} reduction;

static void forget(void) {
    reduction.rank = NULL;
}

static bool reduces(const mv_origin *origin) {
    const mv_signature_of_call *signature = &mv_functions[origin->function];
    for (int i = 0; i < signature->argument_count; i++)
        if (signature->arguments[i].name[0] == 'o' && strcmp(signature->arguments[i].name, "op") == 0)
            return origin->arguments[i] != MPI_REPLACE && origin->arguments[i] != MPI_NO_OP;
    return false;
}

static bool starts_unset(const mv_data *data) {
    size_t size = (size_t)data->type->size;
    if (!data->type->name || !data->type->dense || (size != sizeof(uint32_t) && size != sizeof(uint64_t)))
        return false;
    for (MPI_Count i = 0; i < MV_MIN(data->count, ELEMENTS_LOOKED_AT); i++) {
        const char *element = mv_offset(data->address, i * data->type->size);
        uint64_t value = 0;
        if (size == sizeof(uint64_t))
            memcpy(&value, element, sizeof(uint64_t));
        else
            memcpy(&value, element, sizeof(uint32_t));
        if (mv_looks_unset(value, size))
            return true;
    }
    return false;
}

static void look_at_operand(mv_request *request, const mv_data *data, bool written) {
    const mv_origin *origin = &request->object.origin;
    if (!written && !reduction.rank && reduces(origin) && starts_unset(data)) {
        reduction.rank = request->rank;
        reduction.origin = *origin;
    }
}

/* A shared window is made of zeroes, as on most machines. */
static void fill_share(const void *start, size_t bytes, const void *share, size_t share_bytes) {
    (void)start, (void)bytes;
    if (share)
        mv_heaps_unset((void *)share, share_bytes);
}

static void note_arguments(mv_finding *aside, const mv_location *place) {
    const mv_signature_of_call *signature = &mv_functions[place->origin.function];
    for (int i = 0; i < signature->argument_count; i++) {
        int64_t value = place->origin.arguments[i];
        if (signature->arguments[i].show != MV_SHOW_HANDLE &&
            mv_looks_unset((uint64_t)value, value == (int32_t)value ? sizeof(int32_t) : sizeof value))
            mv_finding_note(aside, "on rank %d, `%s` has the value of memory that was never set, or has been freed",
                            place->rank, signature->arguments[i].name);
    }
}

bool mv_find_unset_operand(mv_location *place) {
    if (reduction.rank)
        *place = (mv_location){reduction.rank->id, reduction.origin,
                               .state = "has given values that look as if they were never set to", .aside = true};
    return reduction.rank != NULL;
}

const mv_finding *mv_aside_on_unset_memory(const mv_finding *finding) {
    mv_finding *aside = MV_NEW(mv_finding);
    for (int i = 0; i < finding->locations.count && aside->notes.count == 0; i++)
        note_arguments(aside, &finding->locations.items[i]);
    mv_location operand;
    if (mv_find_unset_operand(&operand))
        MV_PUSH(aside->locations, operand);
    return aside;
}

const mv_observer mv_unset_memory_rule = {.attached = forget, .buffer_taken = look_at_operand, .exposed = fill_share};
