/* Holds random views and accesses against a plain model: a list of each type's displacements, and the file as an array.
 * Arguments: the first seed, and how many. */
#include "tests/programs/scenario.h"
#include "tests/seeded.h"

#include <stdbool.h>

enum { MOST_ELEMENTS = 20000, MOST_MOVED = 300, ROOM = 1 << 22, MOST_BLOCKS = 40 };

typedef unsigned short element;

/* Distances are in elements. */
typedef struct shape {
    MPI_Datatype type;
    int count, extent;
    int *places;
} shape;

static uint64_t state;
static element model[ROOM], actual[ROOM];
static long model_size;

static int draw(int least, int most) {
    return mv_draw(&state, least, most);
}

static void add_copies(shape *whole, const shape *part, int first, int copies) {
    for (int copy = 0; copy < copies; copy++)
        for (int i = 0; i < part->count; i++)
            whole->places[whole->count++] = first + copy * part->extent + part->places[i];
}

static void make_vector(shape *made, const shape *part) {
    int count = draw(1, 25), length = draw(1, 3), stride = length + (draw(0, 9) ? draw(0, 3) : 500 / part->extent);
    for (int i = 0; i < count; i++)
        add_copies(made, part, i * stride * part->extent, length);
    made->extent = count * stride * part->extent;
    MPI_Type_vector(count, length, stride, part->type, &made->type);
}

static void make_indexed(shape *made, const shape *part) {
    int count = draw(1, MOST_BLOCKS), lengths[MOST_BLOCKS], starts[MOST_BLOCKS], end = 0;
    for (int i = 0; i < count; i++) {
        starts[i] = end + draw(0, 2);
        lengths[i] = draw(i == 0, 2);
        end = starts[i] + lengths[i];
        add_copies(made, part, starts[i] * part->extent, lengths[i]);
    }
    made->extent = end * part->extent;
    MPI_Type_indexed(count, lengths, starts, part->type, &made->type);
}

static void make_subarray(shape *made, const shape *part) {
    int sizes[2] = {draw(1, 6), draw(1, 6)}, lengths[2] = {draw(1, sizes[0]), draw(1, sizes[1])};
    int starts[2] = {draw(0, sizes[0] - lengths[0]), draw(0, sizes[1] - lengths[1])};
    for (int row = starts[0]; row < starts[0] + lengths[0]; row++)
        add_copies(made, part, (row * sizes[1] + starts[1]) * part->extent, lengths[1]);
    made->extent = sizes[0] * sizes[1] * part->extent;
    MPI_Type_create_subarray(2, sizes, lengths, starts, MPI_ORDER_C, part->type, &made->type);
}

static void make_struct(shape *made, const shape *part) {
    int gap = draw(0, 2), copies = draw(1, 3);
    MPI_Aint starts[2] = {0, (1 + gap) * (MPI_Aint)sizeof(element)};
    made->places[made->count++] = 0;
    add_copies(made, part, 1 + gap, copies);
    made->extent = 1 + gap + copies * part->extent;
    MPI_Type_create_struct(2, (int[]){1, copies}, starts, (MPI_Datatype[]){MPI_UNSIGNED_SHORT, part->type},
                           &made->type);
}

static void drop(shape *old) {
    MPI_Type_free(&old->type);
    free(old->places);
}

static shape new_shape(int depth) {
    static void (*const makers[])(shape *, const shape *) = {make_vector, make_indexed, make_subarray, make_struct};
    shape made = {.places = malloc(MOST_ELEMENTS * sizeof(int))};
    if (depth > 0) {
        shape part = new_shape(depth - 1);
        bool is_large = part.count > MOST_ELEMENTS / (2 * MOST_BLOCKS) || part.extent > 100;
        makers[is_large ? 3 : draw(0, 3)](&made, &part);
        drop(&part);
    } else {
        made.places[made.count++] = 0;
        made.extent = 1;
        MPI_Type_dup(MPI_UNSIGNED_SHORT, &made.type);
    }
    MPI_Datatype inner = made.type;
    made.extent += draw(0, 3) == 0;
    MPI_Type_create_resized(inner, 0, made.extent * (MPI_Aint)sizeof(element), &made.type);
    MPI_Type_free(&inner);
    MPI_Type_commit(&made.type);
    return made;
}

static long place_in(const shape *tile, long index) {
    return index / tile->count * tile->extent + tile->places[index % tile->count];
}

typedef struct view {
    MPI_File file;
    shape tile;
    long displacement;
    bool swaps; /* the bytes of an element, as external32 does */
} view;

static element stored(const view *seen, element value) {
    return seen->swaps ? __builtin_bswap16(value) : value;
}

/* Memory has a gap after each element, or none. */
static void access_once(const view *seen, long offset, int count) {
    element memory[2 * MOST_MOVED];
    int step = draw(1, 2), writes = draw(0, 1), moved, expected = 0;
    MPI_Datatype type;
    MPI_Request request;
    MPI_Status status;
    MPI_Type_vector(count, 1, step, MPI_UNSIGNED_SHORT, &type);
    MPI_Type_commit(&type);
    for (int i = 0; i < 2 * MOST_MOVED; i++)
        memory[i] = writes ? (element)draw(1, 60000) : 7;
    if (writes && draw(0, 1))
        MPI_File_write_at(seen->file, offset, memory, 1, type, &status);
    else if (!writes && draw(0, 1))
        MPI_File_read_at_all(seen->file, offset, memory, 1, type, &status);
    else if (MPI_File_seek(seen->file, offset, MPI_SEEK_SET) == MPI_SUCCESS) {
        writes ? MPI_File_iwrite(seen->file, memory, 1, type, &request)
               : MPI_File_iread(seen->file, memory, 1, type, &request);
        MPI_Wait(&request, &status);
    }
    for (long i = 0; i < count; i++) {
        long at = seen->displacement + place_in(&seen->tile, offset + i);
        model_size = writes && at >= model_size ? at + 1 : model_size;
        model[at] = writes ? stored(seen, memory[i * step]) : model[at];
        expected += at < model_size;
        assert(memory[i * step] == (at < model_size ? stored(seen, model[at]) : 7));
    }
    MPI_Get_count(&status, MPI_UNSIGNED_SHORT, &moved);
    assert(moved == expected);
    MPI_Type_free(&type);
}

static void check_places(const view *seen, long offset) {
    MPI_Offset byte, end;
    MPI_File_get_byte_offset(seen->file, offset, &byte);
    assert(byte == (seen->displacement + place_in(&seen->tile, offset)) * (long)sizeof(element));
    MPI_File_seek(seen->file, 0, MPI_SEEK_END);
    MPI_File_get_position(seen->file, &end);
    assert(seen->displacement + place_in(&seen->tile, end) >= model_size);
    assert(end == 0 || seen->displacement + place_in(&seen->tile, end - 1) < model_size);
}

static void use_view(MPI_File file) {
    view seen = {file, new_shape(draw(0, 3)), draw(0, 50), draw(0, 3) == 0};
    MPI_File_set_view(file, seen.displacement * (long)sizeof(element), MPI_UNSIGNED_SHORT, seen.tile.type,
                      seen.swaps ? "external32" : "native", MPI_INFO_NULL);
    for (int accesses = draw(1, 6); accesses > 0; accesses--) {
        int offset = draw(0, 2 * seen.tile.count), count = draw(0, MOST_MOVED);
        if (seen.displacement + place_in(&seen.tile, offset + count) < ROOM)
            access_once(&seen, offset, count);
        check_places(&seen, offset);
    }
    drop(&seen.tile);
}

static void views(void) {
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    for (int seed = atoi(arguments[0]); seed < atoi(arguments[0]) + atoi(arguments[1]); seed++) {
        MPI_File file;
        state = (uint64_t)seed;
        MPI_File_open(MPI_COMM_SELF, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
        MPI_File_set_size(file, 0);
        for (int count = draw(1, 4); count > 0; count--)
            use_view(file);
        MPI_File_close(&file);
        FILE *plain = fopen("data", "r");
        assert((long)fread(actual, sizeof(element), ROOM, plain) == model_size && fclose(plain) == 0);
        assert(memcmp(actual, model, (size_t)model_size * sizeof(element)) == 0);
        memset(model, 0, (size_t)model_size * sizeof(element));
        model_size = 0;
    }
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv, (scenario[]){SCENARIO(views), {0}});
}
