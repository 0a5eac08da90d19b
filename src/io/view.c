#include "io/view.h"

#include "io/representation.h"

enum { FEW_BLOCKS = 16 };

__extension__ typedef __int128 wide;

const char *const mv_datarep_names[MV_DATAREPS] = {"native", "internal", "external32"};

mv_datatype *mv_type_in_file(mv_datatype *type, mv_datarep datarep) {
    if (datarep == MV_EXTERNAL32)
        return mv_type_in_external32(type);
    mv_object_retain(&type->object);
    return type;
}

/* How the runs of adjacent bytes in a part of a type follow each other. */
typedef struct course {
    wide first, last, end; /* `last` is where the last one starts */
    bool decreases, overlaps;
} course;

static course shifted(course part, wide bytes) {
    return (course){part.first + bytes, part.last + bytes, part.end + bytes, part.decreases, part.overlaps};
}

static course joined(course a, course b) {
    return (course){a.first, b.first == a.end && b.last == b.first ? a.last : b.last, b.end,
                    a.decreases || b.decreases || b.first < a.last, a.overlaps || b.overlaps || b.first < a.end};
}

static course repeated(course part, MPI_Count count, MPI_Aint stride) {
    if (count == 1)
        return part;
    course two = joined(part, shifted(part, stride));
    wide rest = (wide)(count - 2) * stride;
    return (course){two.first, two.last == two.first ? two.last : two.last + rest, two.end + rest, two.decreases,
                    two.overlaps};
}

static course course_of(const mv_datatype *type) {
    course row = {type->true_lb, type->true_lb, type->true_ub, false, false}, element = row;
    if (type->dense || type->size == 0)
        return row;
    for (const mv_block *block = type->blocks; block < type->blocks + type->block_count; block++) {
        if (block == type->blocks || block->type != block[-1].type)
            element = course_of(block->type);
        course next = shifted(repeated(element, block->length, mv_extent(block->type)), block->displacement);
        row = block == type->blocks ? next : joined(row, next);
    }
    return repeated(row, type->repeat, type->stride);
}

const char *mv_flaw_in_view(const mv_datatype *type, bool is_for_writing) {
    course whole = course_of(type);
    if (type->true_lb < 0)
        return "has a negative displacement";
    if (whole.decreases)
        return "has displacements that decrease";
    return whole.overlaps && is_for_writing ? "overlaps itself, and the file is open for writing" : NULL;
}

mv_view mv_view_new(MPI_Offset displacement, mv_datatype *etype, mv_datatype *filetype, mv_datarep datarep) {
    mv_datatype *unit = mv_type_in_file(etype, datarep);
    mv_view view = {displacement,
                    datarep,
                    etype,
                    filetype,
                    mv_type_in_file(filetype, datarep),
                    unit->size,
                    .unit_extent = mv_extent(unit)};
    mv_datatype_release(unit);
    mv_object_retain(&etype->object);
    mv_object_retain(&filetype->object);
    return view;
}

void mv_view_clear(mv_view *view) {
    for (uint32_t i = 0; i < view->sums.capacity; i++)
        mv_free(view->sums.slots[i].value);
    mv_map_clear(&view->sums);
    mv_datatype_release(view->etype);
    mv_datatype_release(view->filetype);
    mv_datatype_release(view->tile);
}

typedef struct walk {
    mv_view *view;
    MPI_Count skip, left;  /* bytes of data before the access, and in it */
    int64_t start, length; /* of the run that may yet grow */
    mv_runs *runs;
} walk;

static void end_run(const walk *state) {
    if (state->length > 0)
        mv_runs_add(state->runs, state->start, state->length);
}

static void take(walk *state, int64_t start, MPI_Count bytes) {
    start += state->skip;
    bytes = MV_MIN(bytes - state->skip, state->left);
    if (start != state->start + state->length) {
        end_run(state);
        state->start = start;
        state->length = 0;
    }
    state->length += bytes;
    state->left -= bytes;
    state->skip = 0;
}

static MPI_Count bytes_in(const mv_block *block) {
    return block->length * block->type->size;
}

static const MPI_Count *sums_of(mv_view *view, const mv_datatype *type) {
    MPI_Count *sums = mv_map_get(&view->sums, (uintptr_t)type);
    if (sums)
        return sums;
    sums = MV_NEW_ARRAY(MPI_Count, type->block_count);
    for (MPI_Count i = 1; i < type->block_count; i++)
        sums[i] = sums[i - 1] + bytes_in(&type->blocks[i - 1]);
    mv_map_put(&view->sums, (uintptr_t)type, sums);
    return sums;
}

static const mv_block *skip_blocks(walk *state, const mv_datatype *type) {
    MPI_Count first = 0;
    if (state->skip > 0 && type->block_count > FEW_BLOCKS) {
        const MPI_Count *sums = sums_of(state->view, type);
        for (MPI_Count end = type->block_count; end - first > 1;) {
            MPI_Count middle = first + (end - first) / 2;
            *(sums[middle] <= state->skip ? &first : &end) = middle;
        }
        state->skip -= sums[first];
    }
    while (state->skip >= bytes_in(&type->blocks[first]))
        state->skip -= bytes_in(&type->blocks[first++]);
    return &type->blocks[first];
}

/* Passes over whole parts of that size, and says how many. */
static MPI_Count skip_parts(walk *state, MPI_Count size) {
    MPI_Count count = state->skip / size;
    state->skip %= size;
    return count;
}

static void walk_array(walk *state, int64_t base, MPI_Count count, const mv_datatype *type) {
    if (type->dense && (count == 1 || mv_extent(type) == type->size)) {
        take(state, base + type->true_lb, count * type->size);
        return;
    }
    for (MPI_Count i = skip_parts(state, type->size); i < count && state->left > 0; i++) {
        int64_t element = base + i * mv_extent(type);
        if (type->dense) {
            take(state, element + type->true_lb, type->size);
            continue;
        }
        for (MPI_Count row = skip_parts(state, type->size / type->repeat); row < type->repeat && state->left > 0; row++)
            for (const mv_block *block = skip_blocks(state, type);
                 block < type->blocks + type->block_count && state->left > 0; block++)
                walk_array(state, element + row * type->stride + block->displacement, block->length, block->type);
    }
}

bool mv_view_find(mv_view *view, MPI_Offset offset, MPI_Count bytes, mv_runs *runs) {
    const mv_datatype *tile = view->tile;
    if (bytes == 0 || tile->size == 0)
        return true;
    wide skip = (wide)offset * view->unit, tiles = (skip + bytes - 1) / tile->size + 1;
    if (tiles * tile->size > INT64_MAX)
        return false;
    wide last = view->displacement + (tiles - 1) * mv_extent(tile);
    if (last + tile->true_lb < 0 || MV_MAX(last, (wide)view->displacement) + tile->true_ub >= INT64_MAX)
        return false;
    walk state = {view, (MPI_Count)skip, bytes, .runs = runs};
    walk_array(&state, view->displacement, (MPI_Count)tiles, tile);
    end_run(&state);
    return true;
}

MPI_Offset mv_view_byte_at(mv_view *view, MPI_Offset offset) {
    mv_runs runs = {.low = view->displacement};
    bool fits = mv_view_find(view, offset, 1, &runs);
    mv_free(runs.combs.items);
    return fits ? runs.low : MV_NO_BYTE;
}

MPI_Offset mv_view_end(mv_view *view, MPI_Offset size) {
    MPI_Offset first = 0;
    for (MPI_Offset end = view->tile->size > 0 && view->unit > 0 ? size : 0; first < end;) {
        MPI_Offset middle = first + (end - first) / 2, byte = mv_view_byte_at(view, middle);
        if (byte != MV_NO_BYTE && byte < size)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}
