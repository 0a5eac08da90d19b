/* Random datatypes against a naive type map, which lists every basic element as the standard defines it. */
#include "tests/programs/scenario.h"
#include "tests/seeded.h"

#include <limits.h>

enum { MOST_ENTRIES = 1 << 15, MOST_BLOCKS = 3, MOST_DIMENSIONS = 3, SPACE = 1 << 22, SEEDS = 3000 };

typedef struct entry {
    long offset;
    int size;
} entry;

typedef struct type_map {
    MPI_Datatype handle;
    int derived, count, alignment;
    int marked, has_bounds;
    long lb, ub;
    entry entries[MOST_ENTRIES];
} type_map;

static uint64_t state;

static int draw(int least, int most) {
    return mv_draw(&state, least, most);
}

static long extent_of(const type_map *map) {
    return map->ub - map->lb;
}

/* Appends one copy of `part`. Once a marker is among the parts, only markers set the bounds. */
static void append(type_map *map, const type_map *part, long offset) {
    assert(map->count + part->count <= MOST_ENTRIES);
    for (int i = 0; i < part->count; i++)
        map->entries[map->count++] = (entry){part->entries[i].offset + offset, part->entries[i].size};
    if (part->count > 0 && part->alignment > map->alignment)
        map->alignment = part->alignment;
    if ((part->count == 0 && !part->marked) || (map->marked && !part->marked))
        return;
    int first = !map->has_bounds || (part->marked && !map->marked);
    map->lb = first || part->lb + offset < map->lb ? part->lb + offset : map->lb;
    map->ub = first || part->ub + offset > map->ub ? part->ub + offset : map->ub;
    map->has_bounds = 1;
    map->marked = part->marked;
}

static void append_block(type_map *map, const type_map *part, int length, long offset) {
    for (int i = 0; i < length; i++)
        append(map, part, offset + i * extent_of(part));
}

static void mark(type_map *map, long lb, long extent) {
    map->lb = lb;
    map->ub = lb + extent;
    map->marked = map->has_bounds = 1;
}

static void make_basic(type_map *map) {
    static const struct {
        MPI_Datatype handle;
        int first, second_at, extent;
    } basics[] = {{MPI_CHAR, 1, 0, 1},      {MPI_SHORT, 2, 0, 2},       {MPI_INT, 4, 0, 4}, {MPI_DOUBLE, 8, 0, 8},
                  {MPI_SHORT_INT, 2, 4, 8}, {MPI_DOUBLE_INT, 8, 8, 16}, {MPI_2INT, 4, 4, 8}};
    int i = draw(0, 6);
    map->handle = basics[i].handle;
    map->entries[map->count++] = (entry){0, basics[i].first};
    if (basics[i].second_at)
        map->entries[map->count++] = (entry){basics[i].second_at, 4};
    map->alignment = basics[i].second_at ? basics[i].second_at : basics[i].first;
    map->ub = basics[i].extent;
}

static type_map *make(int depth);

static void discard(type_map *map) {
    if (map->derived)
        MPI_Type_free(&map->handle);
    free(map);
}

static void make_vector(type_map *map, const type_map *old) {
    int count = draw(0, 3), length = draw(0, 3), in_bytes = draw(0, 1), stride = draw(-4, 4) * (in_bytes ? 8 : 1);
    for (long i = 0; i < count; i++)
        append_block(map, old, length, i * stride * (in_bytes ? 1 : extent_of(old)));
    if (in_bytes)
        MPI_Type_create_hvector(count, length, stride, old->handle, &map->handle);
    else
        MPI_Type_vector(count, length, stride, old->handle, &map->handle);
}

static void make_indexed(type_map *map, const type_map *old) {
    int count = draw(0, MOST_BLOCKS), in_bytes = draw(0, 1), uniform = draw(0, 1), length = draw(0, 3);
    int lengths[MOST_BLOCKS] = {0}, places[MOST_BLOCKS] = {0};
    MPI_Aint offsets[MOST_BLOCKS] = {0};
    for (int i = 0; i < count; i++) {
        lengths[i] = uniform ? length : draw(0, 3);
        places[i] = draw(-5, 5);
        offsets[i] = places[i] * (in_bytes ? 8 : extent_of(old));
        append_block(map, old, lengths[i], offsets[i]);
    }
    if (in_bytes && uniform)
        MPI_Type_create_hindexed_block(count, length, offsets, old->handle, &map->handle);
    else if (in_bytes)
        MPI_Type_create_hindexed(count, lengths, offsets, old->handle, &map->handle);
    else if (uniform)
        MPI_Type_create_indexed_block(count, length, places, old->handle, &map->handle);
    else
        MPI_Type_indexed(count, lengths, places, old->handle, &map->handle);
}

static void make_struct(type_map *map, int depth) {
    int count = draw(0, MOST_BLOCKS), lengths[MOST_BLOCKS] = {0};
    MPI_Aint offsets[MOST_BLOCKS] = {0};
    MPI_Datatype types[MOST_BLOCKS] = {0};
    type_map *parts[MOST_BLOCKS] = {NULL};
    for (int i = 0; i < count; i++) {
        parts[i] = make(depth - 1);
        types[i] = parts[i]->handle;
        lengths[i] = draw(0, 3);
        offsets[i] = draw(-40, 40);
        append_block(map, parts[i], lengths[i], offsets[i]);
    }
    while (!map->marked && map->count > 0 && extent_of(map) % map->alignment != 0)
        map->ub++;
    MPI_Type_create_struct(count, lengths, offsets, types, &map->handle);
    for (int i = 0; i < count; i++)
        discard(parts[i]);
}

/* `owned[d][i]` says whether index i of dimension d is selected. */
static void append_array(type_map *map, const type_map *old, int dimensions, const int *sizes, int order,
                         int owned[][8]) {
    long cells = 1;
    for (int d = 0; d < dimensions; d++)
        cells *= sizes[d];
    for (long cell = 0; cell < cells; cell++) {
        int selected = 1;
        long rest = cell;
        for (int k = 0; k < dimensions; k++) {
            int d = order == MPI_ORDER_C ? dimensions - 1 - k : k;
            selected &= owned[d][rest % sizes[d]];
            rest /= sizes[d];
        }
        if (selected)
            append(map, old, cell * extent_of(old));
    }
    mark(map, 0, cells * extent_of(old));
}

static void make_subarray(type_map *map, const type_map *old) {
    int dimensions = draw(1, MOST_DIMENSIONS), order = draw(MPI_ORDER_C, MPI_ORDER_FORTRAN),
        owned[MOST_DIMENSIONS][8] = {{0}};
    int sizes[MOST_DIMENSIONS] = {0}, parts[MOST_DIMENSIONS] = {0}, starts[MOST_DIMENSIONS] = {0};
    for (int d = 0; d < dimensions; d++) {
        sizes[d] = draw(1, 5 - dimensions);
        parts[d] = draw(1, sizes[d]);
        starts[d] = draw(0, sizes[d] - parts[d]);
        for (int i = 0; i < parts[d]; i++)
            owned[d][starts[d] + i] = 1;
    }
    append_array(map, old, dimensions, sizes, order, owned);
    MPI_Type_create_subarray(dimensions, sizes, parts, starts, order, old->handle, &map->handle);
}

static void make_darray(type_map *map, const type_map *old) {
    int dimensions = draw(1, 2), order = draw(MPI_ORDER_C, MPI_ORDER_FORTRAN), owned[2][8] = {{0}}, processes = 1,
        me = 0;
    int sizes[2] = {0}, kinds[2] = {0}, dargs[2] = {0}, grid[2] = {0};
    for (int d = 0; d < dimensions; d++) {
        sizes[d] = draw(1, 8 / dimensions);
        kinds[d] = draw(MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_NONE);
        grid[d] = kinds[d] == MPI_DISTRIBUTE_NONE ? 1 : draw(1, 3);
        int coordinate = draw(0, grid[d] - 1), extra = draw(0, 2);
        int run = (kinds[d] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[d] + grid[d] - 1) / grid[d]) + extra;
        dargs[d] = extra ? run : MPI_DISTRIBUTE_DFLT_DARG;
        for (int i = 0; i < sizes[d]; i++)
            owned[d][i] = i / run % grid[d] == coordinate;
        me = me * grid[d] + coordinate;
        processes *= grid[d];
    }
    append_array(map, old, dimensions, sizes, order, owned);
    MPI_Type_create_darray(processes, me, dimensions, sizes, kinds, dargs, grid, order, old->handle, &map->handle);
}

static void make_on(type_map *map, const type_map *old, int kind) {
    int count = draw(0, 3), lb = draw(-8, 8), extent = draw(-8, 40);
    if (kind == 0) {
        append_block(map, old, count, 0);
        MPI_Type_contiguous(count, old->handle, &map->handle);
    } else if (kind == 1) {
        append(map, old, 0);
        MPI_Type_dup(old->handle, &map->handle);
    } else if (kind == 2) {
        append(map, old, 0);
        mark(map, lb, extent);
        MPI_Type_create_resized(old->handle, lb, extent, &map->handle);
    } else {
        (void (*[])(type_map *, const type_map *)){make_vector, make_indexed, make_subarray,
                                                   make_darray}[kind - 3](map, old);
    }
}

static type_map *make(int depth) {
    type_map *map = malloc(sizeof *map);
    int kind = depth > 0 ? draw(0, 8) : -1;
    assert(map);
    memset(map, 0, sizeof *map - sizeof map->entries);
    map->derived = kind >= 0;
    if (kind < 0) {
        make_basic(map);
    } else if (kind >= 7) {
        make_struct(map, depth);
    } else {
        type_map *old = make(depth - 1);
        make_on(map, old, kind);
        discard(old);
    }
    return map;
}

static long check_measures(const type_map *map) {
    long bytes = 0, low = LONG_MAX, high = LONG_MIN;
    MPI_Count measured, lb, extent;
    for (const entry *each = map->entries; each < map->entries + map->count; each++) {
        bytes += each->size;
        low = each->offset < low ? each->offset : low;
        high = each->offset + each->size > high ? each->offset + each->size : high;
    }
    MPI_Type_size_x(map->handle, &measured);
    MPI_Type_get_extent_x(map->handle, &lb, &extent);
    assert(measured == bytes && lb == map->lb && extent == extent_of(map));
    MPI_Type_get_true_extent_x(map->handle, &lb, &extent);
    assert(map->count == 0 || (lb == low && extent == high - low));
    return bytes;
}

/* Two elements are packed; then a prefix that ends at a random basic element is received over other contents. */
static void check_transfer(const type_map *map, long bytes) {
    static unsigned char source[SPACE], packed[SPACE], target[SPACE], expected[SPACE];
    int position = 0, elements = draw(0, 2 * map->count), prefix = 0, count;
    MPI_Status status;
    for (int i = 0; !source[1] && i < SPACE; i++)
        source[SPACE - 1 - i] = (unsigned char)(1 + i % 251);
    MPI_Pack(source + SPACE / 2, 2, map->handle, packed, SPACE, &position, WORLD);
    assert(position == 2 * bytes);
    for (int i = 0, at = 0; i < 2 * map->count; at += map->entries[i++ % map->count].size) {
        entry each = map->entries[i % map->count];
        long offset = SPACE / 2 + each.offset + i / map->count * extent_of(map);
        assert(offset >= 0 && offset < SPACE - 8 && memcmp(packed + at, source + offset, (size_t)each.size) == 0);
        if (i < elements) {
            memcpy(expected + offset, source + offset, (size_t)each.size);
            prefix += each.size;
        }
    }
    MPI_Sendrecv(packed, prefix, MPI_PACKED, 0, 0, target + SPACE / 2, 2, map->handle, 0, 0, MPI_COMM_SELF, &status);
    for (int i = 0; i < 2 * map->count; i++) {
        long offset = SPACE / 2 + map->entries[i % map->count].offset + i / map->count * extent_of(map);
        assert(memcmp(target + offset - 1, expected + offset - 1, 10) == 0);
    }
    MPI_Get_elements(&status, map->handle, &count);
    assert(count == elements);
    MPI_Get_count(&status, map->handle, &count);
    assert(count == (bytes == 0 ? 0 : prefix % bytes ? MPI_UNDEFINED : prefix / bytes));
    MPI_Status_set_elements(&status, map->handle, elements);
    MPI_Get_count(&status, MPI_BYTE, &count);
    assert(count == prefix);
    for (int i = 0; i < 2 * map->count; i++) {
        long offset = SPACE / 2 + map->entries[i % map->count].offset + i / map->count * extent_of(map);
        memset(target + offset, 0, 8);
        memset(expected + offset, 0, 8);
    }
}

static void random_types(void) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        printf("seed %lu\n", seed);
        state = seed;
        type_map *map = make(draw(1, 3));
        MPI_Type_commit(&map->handle);
        check_transfer(map, check_measures(map));
        discard(map);
    }
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv, (scenario[]){SCENARIO(random_types), {0}});
}
