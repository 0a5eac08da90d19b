/* The calls that make datatypes. */
#include "api/api.h"
#include "base/text.h"
#include "mpi_model/attributes.h"
#include "mpi_model/recipe.h"

#include <string.h>

static void require_shallow(const mv_call *call, int depth) {
    if (depth > MV_DEEPEST_DATATYPE)
        mv_unsupported(call, mv_format("datatypes that are nested more than %d levels deep", MV_DEEPEST_DATATYPE));
}

/* Hands out what a constructor of the model has returned. The result is its recipe, which so far has only `old`, if
 * that is given; NULL is an error. */
static mv_recipe *publish(mv_call *call, mv_datatype *type, int combiner, mv_datatype *old, MPI_Datatype *newtype) {
    if (!type) {
        mv_fail(call, MPI_ERR_COUNT, "newtype would be larger than 2^63 bytes");
        return NULL;
    }
    type->depth = MV_MAX(type->depth, old ? old->depth + 1 : 1);
    require_shallow(call, type->depth);
    *newtype = mv_publish(call, MV_KIND_DATATYPE, &type->object);
    mv_recipe *recipe = mv_recipe_begin(type, combiner);
    if (old)
        mv_recipe_add_type(recipe, old);
    return recipe;
}

/* For arguments that are wider in the large-count form, which gives them all back as large counts. */
static void note_counts(const mv_call *call, mv_recipe *recipe, bool in_bytes, mv_counts values, MPI_Count count) {
    bool is_large = strcmp(strrchr(mv_origin_name(&call->origin), '_'), "_c") == 0;
    mv_recipe_add_numbers(recipe, is_large ? MV_LARGE_COUNTS : in_bytes ? MV_ADDRESSES : MV_INTEGERS, values, count);
}

static void note_count(const mv_call *call, mv_recipe *recipe, bool in_bytes, MPI_Count value) {
    note_counts(call, recipe, in_bytes, (mv_counts){&value, true}, 1);
}

static void note_integers(mv_recipe *recipe, const int *values, int count) {
    mv_recipe_add_numbers(recipe, MV_INTEGERS, (mv_counts){values, false}, count);
}

static bool check_old_and_new(mv_call *call, MPI_Datatype oldtype, const MPI_Datatype *newtype, mv_datatype **old) {
    return mv_check_type(call, "oldtype", oldtype, old) && mv_check_pointer(call, "newtype", newtype);
}

static int vector(mv_call *call, MPI_Count count, MPI_Count blocklength, MPI_Count stride, bool in_bytes,
                  MPI_Datatype oldtype, MPI_Datatype *newtype) {
    mv_datatype *old;
    if (!mv_check_count(call, "count", count) || !mv_check_not_negative(call, "blocklength", blocklength) ||
        !check_old_and_new(call, oldtype, newtype, &old))
        return call->error;
    MPI_Aint bytes = stride;
    bool overflow = !in_bytes && __builtin_mul_overflow(stride, mv_extent(old), &bytes);
    mv_datatype *type = overflow ? NULL : mv_datatype_new(count, bytes, &(mv_block){blocklength, 0, old}, 1);
    mv_recipe *recipe = publish(call, type, in_bytes ? MPI_COMBINER_HVECTOR : MPI_COMBINER_VECTOR, old, newtype);
    if (recipe) {
        note_count(call, recipe, false, count);
        note_count(call, recipe, false, blocklength);
        note_count(call, recipe, in_bytes, stride);
    }
    return call->error;
}

int mv_api_type_contiguous(mv_call *call, MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype) {
    mv_datatype *old;
    if (!mv_check_count(call, "count", count) || !check_old_and_new(call, oldtype, newtype, &old))
        return call->error;
    mv_recipe *recipe =
        publish(call, mv_datatype_new(1, 0, &(mv_block){count, 0, old}, 1), MPI_COMBINER_CONTIGUOUS, old, newtype);
    if (recipe)
        note_count(call, recipe, false, count);
    return call->error;
}

int mv_api_type_vector(mv_call *call, MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
                       MPI_Datatype *newtype) {
    return vector(call, count, blocklength, stride, false, oldtype, newtype);
}

int mv_api_type_create_hvector(mv_call *call, MPI_Count count, MPI_Count blocklength, MPI_Count stride,
                               MPI_Datatype oldtype, MPI_Datatype *newtype) {
    return vector(call, count, blocklength, stride, true, oldtype, newtype);
}

int mv_api_type_hvector(mv_call *call, int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
                        MPI_Datatype *newtype) {
    return vector(call, count, blocklength, stride, true, oldtype, newtype);
}

/* The arguments of the indexed family and of struct. */
typedef struct listing {
    MPI_Count count;
    const mv_counts *lengths; /* or one length for all */
    MPI_Count length;
    mv_counts displacements;
    bool in_bytes;
    const MPI_Datatype *types;
    bool is_struct; /* otherwise there is one type for all */
} listing;

static bool read_block(mv_call *call, const listing *list, MPI_Count i, mv_block *block) {
    block->length = list->lengths ? mv_count_at(*list->lengths, i) : list->length;
    block->displacement = mv_count_at(list->displacements, i);
    if (block->length < 0)
        return MV_REJECT(call, MPI_ERR_ARG, "array_of_blocklengths[%ld] is %ld, and must not be negative", i,
                         block->length);
    if (!mv_check_type(call, "an entry of array_of_types", list->types[list->is_struct ? i : 0], &block->type))
        return false;
    return list->in_bytes ||
           !__builtin_mul_overflow(block->displacement, mv_extent(block->type), &block->displacement) ||
           MV_REJECT(call, MPI_ERR_ARG, "array_of_displacements[%ld] is more than 2^63 bytes", i);
}

static int combiner_of(const listing *list) {
    if (list->is_struct)
        return MPI_COMBINER_STRUCT;
    if (list->lengths)
        return list->in_bytes ? MPI_COMBINER_HINDEXED : MPI_COMBINER_INDEXED;
    return list->in_bytes ? MPI_COMBINER_HINDEXED_BLOCK : MPI_COMBINER_INDEXED_BLOCK;
}

static void publish_listing(mv_call *call, const listing *list, const mv_block *blocks, mv_datatype *old,
                            MPI_Datatype *newtype) {
    mv_datatype *type =
        list->is_struct ? mv_datatype_new_struct(blocks, list->count) : mv_datatype_new(1, 0, blocks, list->count);
    mv_recipe *recipe = publish(call, type, combiner_of(list), old, newtype);
    if (!recipe)
        return;
    note_count(call, recipe, false, list->count);
    if (list->lengths)
        note_counts(call, recipe, false, *list->lengths, list->count);
    else
        note_count(call, recipe, false, list->length);
    note_counts(call, recipe, list->in_bytes, list->displacements, list->count);
    for (MPI_Count i = 0; list->is_struct && i < list->count; i++)
        mv_recipe_add_type(recipe, blocks[i].type);
}

static int from_listing(mv_call *call, const listing *list, MPI_Datatype *newtype) {
    mv_datatype *old = NULL;
    if (!mv_check_count(call, "count", list->count) || !mv_check_not_negative(call, "blocklength", list->length) ||
        (list->lengths && !mv_check_numbers(call, "array_of_blocklengths", *list->lengths, list->count)) ||
        !mv_check_numbers(call, "array_of_displacements", list->displacements, list->count) ||
        !(list->is_struct ? mv_check_array(call, "array_of_types", list->types, list->count)
                          : mv_check_type(call, "oldtype", *list->types, &old)) ||
        !mv_check_pointer(call, "newtype", newtype))
        return call->error;
    mv_block *blocks = MV_NEW_ARRAY(mv_block, list->count);
    bool valid = true;
    for (MPI_Count i = 0; valid && i < list->count; i++)
        valid = read_block(call, list, i, &blocks[i]);
    if (valid)
        publish_listing(call, list, blocks, old, newtype);
    mv_free(blocks);
    return call->error;
}

int mv_api_type_indexed(mv_call *call, MPI_Count count, mv_counts blocklengths, mv_counts displacements,
                        MPI_Datatype oldtype, MPI_Datatype *newtype) {
    return from_listing(call, &(listing){count, &blocklengths, 0, displacements, false, &oldtype, false}, newtype);
}

int mv_api_type_create_hindexed(mv_call *call, MPI_Count count, mv_counts blocklengths, mv_counts displacements,
                                MPI_Datatype oldtype, MPI_Datatype *newtype) {
    return from_listing(call, &(listing){count, &blocklengths, 0, displacements, true, &oldtype, false}, newtype);
}

int mv_api_type_create_indexed_block(mv_call *call, MPI_Count count, MPI_Count blocklength, mv_counts displacements,
                                     MPI_Datatype oldtype, MPI_Datatype *newtype) {
    return from_listing(call, &(listing){count, NULL, blocklength, displacements, false, &oldtype, false}, newtype);
}

int mv_api_type_create_hindexed_block(mv_call *call, MPI_Count count, MPI_Count blocklength, mv_counts displacements,
                                      MPI_Datatype oldtype, MPI_Datatype *newtype) {
    return from_listing(call, &(listing){count, NULL, blocklength, displacements, true, &oldtype, false}, newtype);
}

int mv_api_type_create_struct(mv_call *call, MPI_Count count, mv_counts blocklengths, mv_counts displacements,
                              const MPI_Datatype types[], MPI_Datatype *newtype) {
    return from_listing(call, &(listing){count, &blocklengths, 0, displacements, true, types, true}, newtype);
}

int mv_api_type_hindexed(mv_call *call, int count, int blocklengths[], MPI_Aint displacements[], MPI_Datatype oldtype,
                         MPI_Datatype *newtype) {
    return mv_api_type_create_hindexed(call, count, (mv_counts){blocklengths, false}, (mv_counts){displacements, true},
                                       oldtype, newtype);
}

int mv_api_type_struct(mv_call *call, int count, int blocklengths[], MPI_Aint displacements[], MPI_Datatype types[],
                       MPI_Datatype *newtype) {
    return mv_api_type_create_struct(call, count, (mv_counts){blocklengths, false}, (mv_counts){displacements, true},
                                     types, newtype);
}

int mv_api_type_create_resized(mv_call *call, MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent,
                               MPI_Datatype *newtype) {
    mv_datatype *old;
    if (!check_old_and_new(call, oldtype, newtype, &old))
        return call->error;
    mv_recipe *recipe = publish(call, mv_datatype_new_resized(old, lb, extent), MPI_COMBINER_RESIZED, old, newtype);
    if (recipe)
        note_counts(call, recipe, true, (mv_counts){(MPI_Count[]){lb, extent}, true}, 2);
    return call->error;
}

int mv_api_type_dup(mv_call *call, MPI_Datatype oldtype, MPI_Datatype *newtype) {
    mv_datatype *old;
    if (!check_old_and_new(call, oldtype, newtype, &old))
        return call->error;
    publish(call, mv_datatype_new_alike(old), MPI_COMBINER_DUP, old, newtype);
    if (mv_attributes_copy(call, oldtype, *newtype) != MPI_SUCCESS)
        mv_api_type_free(call, newtype);
    return call->error;
}

static bool check_shape(mv_call *call, int ndims, int order) {
    if (ndims < 1)
        return MV_REJECT(call, MPI_ERR_DIMS, "ndims is %d, and must be at least 1", ndims);
    require_shallow(call, ndims);
    return order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN ||
           MV_REJECT(call, MPI_ERR_ARG, "order is %d, and must be MPI_ORDER_C or MPI_ORDER_FORTRAN", order);
}

/* Where dimension `i` stands when the fastest comes first. */
static int by_speed(int i, int ndims, int order) {
    return order == MPI_ORDER_C ? ndims - 1 - i : i;
}

static bool select_block(mv_call *call, int i, MPI_Count size, MPI_Count subsize, MPI_Count start,
                         mv_selection *selection) {
    if (size < 1)
        return MV_REJECT(call, MPI_ERR_ARG, "array_of_sizes[%d] is %ld, and must be at least 1", i, size);
    if (subsize < 0 || subsize > size)
        return MV_REJECT(call, MPI_ERR_ARG, "array_of_subsizes[%d] is %ld, in a dimension of %ld", i, subsize, size);
    if (start < 0 || start > size - subsize)
        return MV_REJECT(call, MPI_ERR_ARG, "array_of_starts[%d] is %ld, and must be from 0 to %ld", i, start,
                         size - subsize);
    *selection = (mv_selection){size, start, subsize, size};
    return true;
}

int mv_api_type_create_subarray(mv_call *call, int ndims, mv_counts sizes, mv_counts subsizes, mv_counts starts,
                                int order, MPI_Datatype oldtype, MPI_Datatype *newtype) {
    mv_datatype *old;
    if (!check_shape(call, ndims, order) || !mv_check_numbers(call, "array_of_sizes", sizes, ndims) ||
        !mv_check_numbers(call, "array_of_subsizes", subsizes, ndims) ||
        !mv_check_numbers(call, "array_of_starts", starts, ndims) || !check_old_and_new(call, oldtype, newtype, &old))
        return call->error;
    mv_selection *dimensions = MV_NEW_ARRAY(mv_selection, ndims);
    bool valid = true;
    for (int i = 0; valid && i < ndims; i++)
        valid = select_block(call, i, mv_count_at(sizes, i), mv_count_at(subsizes, i), mv_count_at(starts, i),
                             &dimensions[by_speed(i, ndims, order)]);
    mv_recipe *recipe =
        valid ? publish(call, mv_datatype_new_array(old, dimensions, ndims), MPI_COMBINER_SUBARRAY, old, newtype)
              : NULL;
    if (recipe) {
        note_integers(recipe, &ndims, 1);
        note_counts(call, recipe, false, sizes, ndims);
        note_counts(call, recipe, false, subsizes, ndims);
        note_counts(call, recipe, false, starts, ndims);
        note_integers(recipe, &order, 1);
    }
    mv_free(dimensions);
    return call->error;
}

/* One dimension of a darray. */
typedef struct distribution {
    MPI_Count size;
    int kind, argument, processes;
} distribution;

static bool select_share(mv_call *call, int i, distribution along, int coordinate, mv_selection *selection) {
    bool by_default = along.argument == MPI_DISTRIBUTE_DFLT_DARG;
    MPI_Count even_share = (along.size - 1) / along.processes + 1, run = along.argument;
    if (along.size < 1)
        return MV_REJECT(call, MPI_ERR_ARG, "array_of_gsizes[%d] is %ld, and must be at least 1", i, along.size);
    if (along.kind == MPI_DISTRIBUTE_NONE && along.processes != 1)
        return MV_REJECT(call, MPI_ERR_ARG, "array_of_psizes[%d] must be 1 for MPI_DISTRIBUTE_NONE", i);
    if (along.kind == MPI_DISTRIBUTE_NONE || (along.kind == MPI_DISTRIBUTE_BLOCK && by_default))
        run = even_share;
    else if (along.kind != MPI_DISTRIBUTE_BLOCK && along.kind != MPI_DISTRIBUTE_CYCLIC)
        return MV_REJECT(call, MPI_ERR_ARG, "array_of_distribs[%d] is %d, which is no distribution", i, along.kind);
    else if (by_default)
        run = 1;
    if (run < (along.kind == MPI_DISTRIBUTE_BLOCK ? even_share : 1))
        return MV_REJECT(call, MPI_ERR_ARG, "array_of_dargs[%d] is %ld, too small to cover the dimension", i, run);
    *selection = (mv_selection){along.size, coordinate * run, run, along.processes * run};
    return true;
}

static bool check_grid(mv_call *call, int size, int rank, int ndims, const int psizes[]) {
    MPI_Count processes = 1;
    for (int i = 0; i < ndims && processes <= size; i++) {
        if (psizes[i] < 1)
            return MV_REJECT(call, MPI_ERR_ARG, "array_of_psizes[%d] is %d, and must be at least 1", i, psizes[i]);
        processes *= psizes[i];
    }
    if (processes != size)
        return MV_REJECT(call, MPI_ERR_ARG, "size is %d, and must be the product of array_of_psizes", size);
    return mv_check_rank(call, "rank", rank, size, MPI_ERR_RANK);
}

int mv_api_type_create_darray(mv_call *call, int size, int rank, int ndims, mv_counts gsizes, const int distribs[],
                              const int dargs[], const int psizes[], int order, MPI_Datatype oldtype,
                              MPI_Datatype *newtype) {
    mv_datatype *old;
    if (!check_shape(call, ndims, order) || !mv_check_numbers(call, "array_of_gsizes", gsizes, ndims) ||
        !mv_check_array(call, "array_of_distribs", distribs, ndims) ||
        !mv_check_array(call, "array_of_dargs", dargs, ndims) ||
        !mv_check_array(call, "array_of_psizes", psizes, ndims) || !check_grid(call, size, rank, ndims, psizes) ||
        !check_old_and_new(call, oldtype, newtype, &old))
        return call->error;
    mv_selection *dimensions = MV_NEW_ARRAY(mv_selection, ndims);
    bool valid = true;
    /* The grid of processes is in row-major order, whatever the array's is. */
    for (int i = ndims - 1, rest = rank; valid && i >= 0; rest /= psizes[i--])
        valid = select_share(call, i, (distribution){mv_count_at(gsizes, i), distribs[i], dargs[i], psizes[i]},
                             rest % psizes[i], &dimensions[by_speed(i, ndims, order)]);
    mv_recipe *recipe =
        valid ? publish(call, mv_datatype_new_array(old, dimensions, ndims), MPI_COMBINER_DARRAY, old, newtype) : NULL;
    if (recipe) {
        note_integers(recipe, (int[]){size, rank, ndims}, 3);
        note_counts(call, recipe, false, gsizes, ndims);
        note_integers(recipe, distribs, ndims);
        note_integers(recipe, dargs, ndims);
        note_integers(recipe, psizes, ndims);
        note_integers(recipe, &order, 1);
    }
    mv_free(dimensions);
    return call->error;
}
