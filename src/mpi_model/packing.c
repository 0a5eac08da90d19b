#include "mpi_model/packing.h"

#include "base/alloc.h"
#include "mpi_model/driver.h"

#include <string.h>

typedef struct walk {
    MPI_Count left;
    mv_run_visitor *visit;
    void *context;
} walk;

const mv_address_filter *mv_filter_of_addresses;

static bool is_one_run(const mv_datatype *type, MPI_Count count) {
    return type->dense && (count <= 1 || mv_extent(type) == type->size);
}

char *mv_data_as_run(const mv_data *data) {
    return is_one_run(data->type, data->count) ? mv_offset(data->address, data->type->true_lb) : NULL;
}

void mv_copy_data(void *to, const void *from, size_t bytes) {
    if (bytes < MV_MANY_BYTES)
        memcpy(to, from, bytes);
    else
        mv_the_driver.copy(to, from, bytes);
}

static void walk_array(walk *state, const char *base, MPI_Count count, const mv_datatype *type) {
    if (is_one_run(type, count)) {
        MPI_Count length = MV_MIN(count * type->size, state->left);
        state->left -= length;
        state->visit(state->context, mv_offset(base, type->true_lb), (size_t)length);
        return;
    }
    for (MPI_Count i = 0; i < count && state->left > 0; i++) {
        const char *element = mv_offset(base, i * mv_extent(type));
        if (type->dense) {
            walk_array(state, element, 1, type);
            continue;
        }
        for (MPI_Count row = 0; row < type->repeat && state->left > 0; row++)
            for (const mv_block *block = type->blocks; block < type->blocks + type->block_count && state->left > 0;
                 block++)
                walk_array(state, mv_offset(element, row * type->stride + block->displacement), block->length,
                           block->type);
    }
}

void mv_each_run(const mv_data *data, MPI_Count bytes, mv_run_visitor *visit, void *context) {
    if (bytes > 0)
        walk_array(&(walk){bytes, visit, context}, data->address, data->count, data->type);
}

static void pack_run(void *cursor, char *start, size_t length) {
    mv_copy_data(*(char **)cursor, start, length);
    *(char **)cursor += length;
}

static void unpack_run(void *cursor, char *start, size_t length) {
    mv_copy_data(start, *(const char **)cursor, length);
    *(const char **)cursor += length;
}

void mv_pack_to_keep(const mv_data *data, void *packed) {
    char *run = mv_data_as_run(data);
    if (!run)
        mv_each_run(data, mv_data_bytes(data), pack_run, &packed);
    else if (mv_data_bytes(data) > 0)
        mv_copy_data(packed, run, (size_t)mv_data_bytes(data));
}

void mv_pack(const mv_data *data, void *packed) {
    mv_pack_to_keep(data, packed);
    if (mv_filter_of_addresses)
        mv_filter_of_addresses->leaving(data->type, packed, (size_t)mv_data_bytes(data));
}

void mv_unpack(const mv_data *data, const void *packed, MPI_Count bytes) {
    const mv_address_filter *filter = mv_filter_of_addresses;
    char *changed = filter && filter->arriving ? filter->arriving(packed, (size_t)bytes) : NULL;
    packed = changed ? changed : packed;
    char *run = mv_data_as_run(data);
    if (!run)
        mv_each_run(data, bytes, unpack_run, &packed);
    else if (MV_MIN(bytes, mv_data_bytes(data)) > 0)
        mv_copy_data(run, packed, (size_t)MV_MIN(bytes, mv_data_bytes(data)));
    if (changed)
        mv_free(changed);
}

void mv_data_span(const mv_data *data, MPI_Aint *low, MPI_Aint *high) {
    MPI_Aint last = (data->count - 1) * mv_extent(data->type);
    *low = data->type->true_lb + MV_MIN(last, 0);
    *high = data->type->true_ub + MV_MAX(last, 0);
}
