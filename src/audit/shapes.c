#include "audit/shapes.h"

#include "host/bindings.h"

enum { MOST_REPEATS = 3, MOST_STEPS = 256, STEPS_OF_A_BLOCK = 32, DEEPEST = 32 };

/* What a basic datatype asks of memory. A complex number counts as two. */
typedef struct wish {
    const mv_datatype *element;
    mv_shape_kind kind;
    uint64_t bytes;
} wish;

typedef struct comparison {
    const mv_shaped *memory;
    bool forgives_padding;
    long steps, most_steps;
    bool is_repeating;
    mv_discord worst;
} comparison;

const mv_shape *mv_innermost_shape(const mv_shape *shape) {
    while (shape->kind == MV_SHAPE_ARRAY)
        shape = MV_IN_CATALOGUE(mv_shape, shape->element);
    return shape;
}

bool mv_is_untyped(const mv_datatype *type) {
    return type->basic && (type->basic->object.handle == MPI_BYTE || type->basic->object.handle == MPI_PACKED);
}

static wish wish_of(const mv_datatype *element) {
    wish wished = {element, MV_SHAPE_INTEGER, (uint64_t)element->size};
    if (element->size == 1 && element->family != MV_FAMILY_LOGICAL)
        wished.kind = MV_SHAPE_OPAQUE;
    else if (element->family == MV_FAMILY_LOGICAL)
        wished.kind = MV_SHAPE_LOGICAL;
    else if (element->family & (MV_FAMILY_FLOAT | MV_FAMILY_COMPLEX))
        wished.kind = MV_SHAPE_FLOAT;
    else if (element->family == MV_FAMILY_C_INTEGER)
        wished.kind = element->number >= MV_U8 ? MV_SHAPE_UNSIGNED : MV_SHAPE_SIGNED;
    wished.bytes /= element->family == MV_FAMILY_COMPLEX ? 2 : 1;
    return wished;
}

/* C has long kept truth values in integers, and programs keep addresses in them. */
static mv_degree degree_of(const wish *wished, const mv_shape *number) {
    if ((wished->kind == MV_SHAPE_FLOAT) != (number->kind == MV_SHAPE_FLOAT))
        return MV_OTHER_CLASS;
    if (wished->bytes != number->bytes)
        return number->kind == MV_SHAPE_POINTER ? MV_OTHER_CLASS : MV_OTHER_SIZE;
    if (wished->kind == number->kind || number->kind == MV_SHAPE_POINTER)
        return MV_AGREES;
    if (number->kind == MV_SHAPE_LOGICAL)
        return MV_OTHER_SIGN;
    if (wished->kind == MV_SHAPE_LOGICAL)
        return number->kind == MV_SHAPE_INTEGER ? MV_OTHER_SIGN : MV_AGREES;
    return wished->kind == MV_SHAPE_INTEGER || number->kind == MV_SHAPE_INTEGER ? MV_AGREES : MV_OTHER_SIGN;
}

/* One number at `offset` in so many bytes of that shape. If it agrees, so do those in the next *agreeing bytes. */
static mv_discord compare_number(const wish *wished, const mv_shape *shape, uint64_t bytes, uint64_t offset,
                                 uint64_t *agreeing) {
    shape = mv_innermost_shape(shape);
    *agreeing = bytes - offset;
    if (shape->kind == MV_SHAPE_OPAQUE)
        return (mv_discord){*agreeing >= wished->bytes ? MV_AGREES : MV_OTHER_SIZE, .found = shape};
    if (shape->bytes && offset >= shape->bytes && !(shape->is_open && bytes == UINT64_MAX))
        offset %= shape->bytes;
    if (shape->kind != MV_SHAPE_RECORD)
        return (mv_discord){offset ? MV_MISPLACED : degree_of(wished, shape), .found = shape};
    mv_discord best = {.degree = MV_MISPLACED};
    uint64_t room = *agreeing;
    const mv_member *member = MV_IN_CATALOGUE(mv_member, shape->members.first);
    for (const mv_member *end = member + shape->members.count; member < end && best.degree; member++) {
        if (offset < member->offset || offset - member->offset >= member->bytes)
            continue;
        mv_discord found = compare_number(wished, MV_IN_CATALOGUE(mv_shape, member->shape), member->bytes,
                                          offset - member->offset, agreeing);
        found.member = found.member ? found.member : member->name;
        if (!best.found || found.degree < best.degree)
            best = found;
    }
    *agreeing = MV_MIN(*agreeing, room);
    return best;
}

/* Any object may be sent as characters. But to give one for each element of an array is to mistake their type. */
static void compare_characters(comparison *all, const wish *wished, uint64_t offset, uint64_t bytes) {
    const mv_shaped *memory = all->memory;
    const mv_shape *number = mv_innermost_shape(memory->shape);
    if (all->steps == 1 && offset == 0 && memory->is_whole && mv_shape_is_number(number) && number->bytes > 1 &&
        bytes * number->bytes == memory->end - memory->start)
        all->worst = (mv_discord){MV_OTHER_SIZE, wished->element, 0, number, 0};
}

static void compare_run(comparison *all, uintptr_t start, uint64_t bytes, const mv_datatype *element) {
    const mv_shaped *memory = all->memory;
    uint64_t offset = start - memory->start, size = memory->end - memory->start;
    if (offset >= size || mv_is_untyped(element))
        return;
    wish wished = wish_of(element);
    if (wished.kind == MV_SHAPE_OPAQUE) {
        compare_characters(all, &wished, offset, bytes);
        return;
    }
    uint64_t room = memory->shape->is_open ? UINT64_MAX : size;
    for (uint64_t end = MV_MIN(offset + bytes, size), agreeing; offset < end && all->steps++ <= all->most_steps;) {
        mv_discord found = compare_number(&wished, memory->shape, room, offset, &agreeing);
        found.element = element;
        found.offset = offset;
        if (found.degree > all->worst.degree && (found.found || !all->forgives_padding))
            all->worst = found;
        if (found.degree > MV_OTHER_SIGN)
            agreeing = 0;
        if (agreeing >= end - offset || all->worst.degree > MV_OTHER_SIGN)
            return;
        offset += MV_MAX(agreeing & -wished.bytes, wished.bytes);
    }
}

static bool goes_on(const comparison *all) {
    return all->steps < all->most_steps && all->worst.degree <= MV_OTHER_SIGN;
}

/* In an array of numbers, one block at a displacement in elements is like another. */
static bool are_blocks_alike(const comparison *all, const mv_datatype *type) {
    int combiner = type->recipe ? type->recipe->combiner : MPI_COMBINER_NAMED;
    return (combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK) && type->basic &&
           mv_shape_is_number(mv_innermost_shape(all->memory->shape));
}

static void compare_array(comparison *all, uintptr_t base, MPI_Count count, const mv_datatype *type, int depth) {
    all->steps++;
    if (type->basic && type->dense && (count == 1 || mv_extent(type) == type->size)) {
        compare_run(all, base + (uintptr_t)type->true_lb, (uint64_t)count * (uint64_t)type->size, type->basic);
        return;
    }
    bool was_repeating = all->is_repeating;
    if (!was_repeating && !are_blocks_alike(all, type))
        all->most_steps += STEPS_OF_A_BLOCK * (type->block_count - 1);
    for (MPI_Count i = 0; i < MV_MIN(count, MOST_REPEATS) && depth < DEEPEST; i++) {
        for (MPI_Count row = 0; row < MV_MIN(type->repeat, MOST_REPEATS); row++) {
            all->is_repeating = was_repeating || i > 0 || row > 0;
            uintptr_t start = base + (uintptr_t)i * (uintptr_t)mv_extent(type) + (uintptr_t)(row * type->stride);
            for (const mv_block *block = type->blocks; block < type->blocks + type->block_count && goes_on(all);
                 block++)
                compare_array(all, start + (uintptr_t)block->displacement, block->length, block->type, depth + 1);
        }
    }
    all->is_repeating = was_repeating;
}

/* A variable amount of data may end anywhere in a last member that is an array, or in a struct. */
static bool ends_in_later_member(const mv_member *member, const mv_member *last, uint64_t end) {
    for (member++; member <= last; member++) {
        const mv_shape *shape = MV_IN_CATALOGUE(mv_shape, member->shape);
        if (member->offset < end && end - member->offset < member->bytes)
            return mv_shape_is_number(shape) || (member < last && mv_innermost_shape(shape)->kind != MV_SHAPE_RECORD);
    }
    return false;
}

/* Several whole members may go together, and so may a first one with any part of the rest, or anything in a COMMON
 * block. But not an array and part of what follows it. */
static mv_discord find_member_left(const mv_shape *shape, uint64_t offset, uint64_t bytes, bool is_text) {
    shape = mv_innermost_shape(shape);
    if (shape->kind != MV_SHAPE_RECORD || !shape->bytes || (!shape->name && mv_bindings.bytes) ||
        (shape->is_open && offset >= shape->bytes))
        return (mv_discord){0};
    offset %= shape->bytes;
    const mv_member *member = MV_IN_CATALOGUE(mv_member, shape->members.first),
                    *last = member + shape->members.count - 1;
    while (member < last && offset - member->offset >= member->bytes)
        member++;
    const mv_shape *own = MV_IN_CATALOGUE(mv_shape, member->shape);
    if (offset - member->offset >= member->bytes)
        return (mv_discord){0};
    if (mv_innermost_shape(own)->kind == MV_SHAPE_RECORD)
        return find_member_left(own, offset - member->offset, bytes, is_text);
    bool is_array = is_text ? own->kind == MV_SHAPE_OPAQUE && own->bytes > 1 : own->kind == MV_SHAPE_ARRAY;
    bool is_left = is_array && member->name && offset == member->offset && offset > 0 &&
                   ends_in_later_member(member, last, offset + bytes);
    return is_left ? (mv_discord){MV_LEAVES_MEMBER, .found = own, .member = member->name} : (mv_discord){0};
}

mv_discord mv_compare_with_shape(const mv_data *data, const mv_shaped *memory) {
    comparison all = {memory, .forgives_padding = data->type->basic != NULL, .most_steps = MOST_STEPS};
    if (mv_innermost_shape(memory->shape)->kind != MV_SHAPE_OPAQUE)
        compare_array(&all, (uintptr_t)data->address, data->count, data->type, 0);
    if (all.worst.degree || !data->type->name || !data->type->dense || mv_is_untyped(data->type))
        return all.worst;
    return find_member_left(memory->shape, (uintptr_t)data->address - memory->start, (uint64_t)mv_data_bytes(data),
                            data->type->size == 1);
}
