#include "io/representation.h"

#include "mpi_model/elements.h"
#include "mpi_model/external32.h"
#include "mpi_model/packing.h"

#include <string.h>

/* The element that a constructor counts distances in, and what becomes of it. Both are NULL if it counts bytes. */
typedef struct measure {
    const mv_datatype *native;
    mv_datatype *external;
} measure;

static bool counts_elements(int combiner) {
    return combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_INDEXED ||
           combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_SUBARRAY ||
           combiner == MPI_COMBINER_DARRAY;
}

static MPI_Aint scaled(MPI_Aint distance, measure by) {
    return by.native && mv_extent(by.native) ? distance / mv_extent(by.native) * mv_extent(by.external) : distance;
}

static mv_datatype *convert_basic(mv_datatype *type) {
    MPI_Count size = mv_external32_size(type);
    return size == type->size ? type : mv_datatype_builtin(size == sizeof(int32_t) ? MPI_INT32_T : MPI_INT16_T);
}

/* An array's constructor makes nodes without a recipe, which count as it does. */
static mv_datatype *convert_node(mv_datatype *type, measure by) {
    mv_block *blocks = mv_copy(type->blocks, (size_t)type->block_count * sizeof *blocks);
    for (MPI_Count i = 0; i < type->block_count; i++) {
        mv_datatype *part = blocks[i].type;
        bool is_measure = by.external && part == by.native;
        if (is_measure || (i > 0 && part == type->blocks[i - 1].type)) {
            blocks[i].type = is_measure ? by.external : blocks[i - 1].type;
            mv_object_retain(&blocks[i].type->object);
        } else {
            blocks[i].type = part->recipe || part->name ? mv_type_in_external32(part) : convert_node(part, by);
        }
        blocks[i].displacement = type->name ? i * blocks[0].type->size : scaled(blocks[i].displacement, by);
    }
    mv_datatype *made = mv_datatype_new(type->repeat, scaled(type->stride, by), blocks, type->block_count);
    for (MPI_Count i = 0; i < type->block_count; i++)
        mv_datatype_release(blocks[i].type);
    mv_free(blocks);
    int combiner = type->recipe ? type->recipe->combiner : MPI_COMBINER_SUBARRAY;
    if (combiner != MPI_COMBINER_RESIZED && combiner != MPI_COMBINER_STRUCT && combiner != MPI_COMBINER_SUBARRAY &&
        combiner != MPI_COMBINER_DARRAY)
        return made;
    made->lb = type->lb_marked ? scaled(type->lb, by) : made->lb;
    made->ub = type->ub_marked ? scaled(type->ub, by) : made->ub;
    made->lb_marked = type->lb_marked;
    made->ub_marked = type->ub_marked;
    return made;
}

mv_datatype *mv_type_in_external32(mv_datatype *type) {
    if (type->name && type->block_count == 0)
        return convert_basic(type);
    if (!type->recipe || !counts_elements(type->recipe->combiner))
        return convert_node(type, (measure){0});
    measure by = {type->recipe->types.items[0], mv_type_in_external32(type->recipe->types.items[0])};
    mv_datatype *made = convert_node(type, by);
    mv_datatype_release(by.external);
    return made;
}

static void decode_part(const mv_data *element, const char *packed, MPI_Count native_bytes) {
    char *old = mv_alloc((size_t)element->type->size), *decoded = mv_alloc((size_t)element->type->size);
    mv_pack_to_keep(element, old);
    mv_external32_unpack(element, packed);
    mv_pack_to_keep(element, decoded);
    memcpy(old, decoded, (size_t)native_bytes);
    mv_unpack(element, old, element->type->size);
    mv_free(old);
    mv_free(decoded);
}

MPI_Count mv_decode_external32(const mv_data *data, const char *packed, MPI_Count bytes) {
    if (bytes == 0)
        return 0;
    MPI_Count size = mv_external32_size(data->type), whole = bytes / size;
    mv_external32_unpack(&(mv_data){data->address, whole, data->type}, packed);
    if (bytes % size == 0)
        return whole * data->type->size;
    mv_signature prefix;
    mv_datatype *external = mv_type_in_external32(data->type);
    mv_signature_of_prefix(external, bytes % size, &prefix);
    mv_datatype_release(external);
    MPI_Count rest = mv_bytes_of_elements(data->type, prefix.elements);
    decode_part(&(mv_data){mv_offset(data->address, whole * mv_extent(data->type)), 1, data->type},
                packed + whole * size, rest);
    return whole * data->type->size + rest;
}
