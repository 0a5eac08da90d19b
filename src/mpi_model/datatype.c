#include "mpi_model/datatype.h"

#include "base/alloc.h"

__extension__ typedef __int128 wide;

typedef struct bound {
    bool known;
    wide value;
} bound;

typedef struct bounds {
    bound data_low, data_high;     /* of the bytes */
    bound plain_low, plain_high;   /* of the blocks' extents */
    bound marked_low, marked_high; /* of the markers */
} bounds;

static void lower(bound *low, wide value) {
    if (!low->known || value < low->value)
        *low = (bound){true, value};
}

static void higher(bound *high, wide value) {
    if (!high->known || value > high->value)
        *high = (bound){true, value};
}

static bool fits(wide value) {
    return value >= -INT64_MAX && value <= INT64_MAX;
}

static bool add_bounds(bounds *all, const mv_block *block, wide repeat_span) {
    const mv_datatype *type = block->type;
    wide block_span = (wide)(block->length - 1) * mv_extent(type);
    if (!fits(block_span) || !fits(repeat_span))
        return false;
    wide low = block->displacement + MV_MIN(block_span, 0) + MV_MIN(repeat_span, 0);
    wide high = block->displacement + MV_MAX(block_span, 0) + MV_MAX(repeat_span, 0);
    if (type->size > 0) {
        lower(&all->data_low, low + type->true_lb);
        higher(&all->data_high, high + type->true_ub);
    }
    if (type->size > 0 || type->lb_marked || type->ub_marked) {
        lower(type->lb_marked ? &all->marked_low : &all->plain_low, low + type->lb);
        higher(type->ub_marked ? &all->marked_high : &all->plain_high, high + type->ub);
    }
    return true;
}

static bool set_bounds(mv_datatype *type, const bounds *all) {
    wide lb = all->marked_low.known ? all->marked_low.value : all->plain_low.value;
    wide ub = all->marked_high.known ? all->marked_high.value : all->plain_high.value;
    type->lb_marked = all->marked_low.known;
    type->ub_marked = all->marked_high.known;
    type->lb = (MPI_Aint)lb;
    type->ub = (MPI_Aint)ub;
    type->true_lb = (MPI_Aint)all->data_low.value;
    type->true_ub = (MPI_Aint)all->data_high.value;
    return fits(lb) && fits(ub) && fits(ub - lb) && fits(all->data_low.value) && fits(all->data_high.value) &&
           fits(all->data_high.value - all->data_low.value);
}

static bool is_dense(const mv_datatype *type) {
    wide next = 0;
    for (MPI_Count i = 0; i < type->block_count; i++) {
        const mv_block *block = &type->blocks[i];
        wide start = (wide)block->displacement + block->type->true_lb;
        if (!block->type->dense || (block->length > 1 && mv_extent(block->type) != block->type->size) ||
            (i > 0 && start != next))
            return false;
        next = start + (wide)block->length * block->type->size;
    }
    return type->repeat <= 1 || type->size == 0 || type->stride == type->size / type->repeat;
}

static void describe_contents(mv_datatype *type) {
    mv_signature row = mv_signature_empty();
    type->alignment = 1;
    for (MPI_Count i = 0; i < type->block_count; i++) {
        const mv_datatype *part = type->blocks[i].type;
        row = mv_signature_join(row, mv_signature_repeat(part->signature, type->blocks[i].length));
        type->alignment = MV_MAX(type->alignment, part->alignment);
        type->basic = i == 0 || type->basic == part->basic ? part->basic : NULL;
        type->has_packed |= part->has_packed;
    }
    type->signature = mv_signature_repeat(row, type->repeat);
    type->dense = is_dense(type);
}

bool mv_datatype_lay_out(mv_datatype *type, MPI_Count repeat, MPI_Aint stride, mv_block *blocks,
                         MPI_Count block_count) {
    bounds all = {0};
    wide row_size = 0;
    type->repeat = repeat;
    type->stride = stride;
    type->blocks = blocks;
    for (MPI_Count i = 0; i < block_count; i++)
        type->depth = MV_MAX(type->depth, blocks[i].type->depth + 1);
    for (MPI_Count i = 0; repeat > 0 && i < block_count; i++) {
        if (blocks[i].length == 0)
            continue;
        row_size += (wide)blocks[i].length * blocks[i].type->size;
        if (!fits(row_size) || !add_bounds(&all, &blocks[i], (wide)(repeat - 1) * stride))
            return false;
        if (blocks[i].type->size > 0)
            blocks[type->block_count++] = blocks[i];
    }
    if (!fits(row_size * repeat) || !set_bounds(type, &all))
        return false;
    type->size = (MPI_Count)(row_size * repeat);
    describe_contents(type);
    return true;
}

mv_datatype *mv_datatype_new(MPI_Count repeat, MPI_Aint stride, const mv_block *blocks, MPI_Count block_count) {
    mv_datatype *type = MV_NEW(mv_datatype);
    type->object.references = 1;
    if (!mv_datatype_lay_out(type, repeat, stride, mv_copy(blocks, (size_t)block_count * sizeof *blocks),
                             block_count)) {
        mv_free(type->blocks);
        mv_free(type);
        return NULL;
    }
    for (MPI_Count i = 0; i < type->block_count; i++)
        mv_object_retain(&type->blocks[i].type->object);
    return type;
}

mv_datatype *mv_datatype_new_struct(const mv_block *blocks, MPI_Count block_count) {
    mv_datatype *type = mv_datatype_new(1, 0, blocks, block_count);
    if (type && !type->ub_marked && mv_extent(type) % type->alignment > 0)
        type->ub += type->alignment - mv_extent(type) % type->alignment;
    return type;
}

mv_datatype *mv_datatype_new_resized(mv_datatype *old, MPI_Aint lb, MPI_Aint extent) {
    mv_datatype *type = fits((wide)lb + extent) ? mv_datatype_new(1, 0, &(mv_block){1, 0, old}, 1) : NULL;
    if (type) {
        type->lb = lb;
        type->ub = lb + extent;
        type->lb_marked = type->ub_marked = true;
    }
    return type;
}

mv_datatype *mv_datatype_new_alike(mv_datatype *old) {
    mv_datatype *type = mv_datatype_new(1, 0, &(mv_block){1, 0, old}, 1);
    type->committed = old->committed;
    type->family = old->family;
    type->number = old->number;
    return type;
}

/* The whole runs of the selection, then what the end of the dimension leaves of one more. */
static mv_datatype *select_along(mv_datatype *element, const mv_selection *selection) {
    MPI_Aint step = mv_extent(element);
    if (!fits((wide)selection->size * step))
        return NULL;
    MPI_Count room = MV_MAX(selection->size - selection->first, 0);
    MPI_Count runs = room >= selection->run ? (room - selection->run) / selection->period + 1 : 0;
    MPI_Count rest = MV_MAX(room - runs * selection->period, 0);
    mv_datatype *whole =
        mv_datatype_new(runs, runs > 1 ? selection->period * step : 0, &(mv_block){selection->run, 0, element}, 1);
    if (!whole)
        return NULL;
    mv_block blocks[] = {{1, (selection->size - room) * step, whole}, {rest, (selection->size - rest) * step, element}};
    mv_datatype *type = mv_datatype_new(1, 0, blocks, 2);
    mv_datatype_release(whole);
    if (type) {
        type->lb = 0;
        type->ub = selection->size * step;
        type->lb_marked = type->ub_marked = true;
    }
    return type;
}

mv_datatype *mv_datatype_new_array(mv_datatype *element, const mv_selection *dimensions, int count) {
    mv_datatype *type = element;
    mv_object_retain(&type->object);
    for (int i = 0; i < count && type; i++) {
        mv_datatype *inner = type;
        type = select_along(inner, &dimensions[i]);
        mv_datatype_release(inner);
    }
    return type;
}

static void release_recipe(mv_recipe *recipe) {
    if (!recipe || --recipe->references > 0)
        return;
    for (int i = 0; i < recipe->types.count; i++)
        mv_datatype_release(recipe->types.items[i]);
    for (int shelf = 0; shelf < MV_SHELVES; shelf++)
        mv_free(recipe->numbers[shelf].items);
    mv_free(recipe->types.items);
    mv_free(recipe);
}

void mv_datatype_release(mv_datatype *type) {
    if (!mv_object_release(&type->object))
        return;
    for (MPI_Count i = 0; i < type->block_count; i++)
        mv_datatype_release(type->blocks[i].type);
    release_recipe(type->recipe);
    mv_free(type->blocks);
    mv_free(type);
}
