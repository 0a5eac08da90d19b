/* Checks the results of collectives whose pieces differ in size, of scans, and of those that go in segments. */
#include "scenario.h"

#include <stdbool.h>

enum { MOST_RANKS = 32, ROOM = 40000 };

/* A map x -> slope * x + shift, modulo 2^32. */
typedef struct map {
    unsigned slope, shift;
} map;

static map out[ROOM], in[ROOM];
static int counts[MOST_RANKS], starts[MOST_RANKS + 1];
static MPI_Datatype map_type;
static MPI_Op op;
static bool commutes;

static map map_of(int from, int index) {
    return (map){2 * (unsigned)(from * 31 + index) + 3, (unsigned)(from + 7 * index)};
}

static map combine(map first, map second) {
    return commutes ? (map){first.slope + second.slope, first.shift + second.shift}
                    : (map){first.slope * second.slope, first.shift * second.slope + second.shift};
}

static void combine_all(void *first, void *second, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        ((map *)second)[i] = combine(((map *)first)[i], ((map *)second)[i]);
}

/* `got` combines the ranks in [first, end), from an index on. */
static void expect(const map *got, int count, int first, int end, int index) {
    for (int i = 0; i < count; i++) {
        map right = map_of(first, index + i);
        for (int from = first + 1; from < end; from++)
            right = combine(right, map_of(from, index + i));
        assert(got[i].slope == right.slope && got[i].shift == right.shift);
    }
}

static void try_reductions(int unit) {
    MPI_Reduce_scatter(out, in, counts, map_type, op, WORLD);
    expect(in, counts[rank], 0, size, starts[rank]);
    MPI_Reduce_scatter_block(out, in, unit, map_type, op, WORLD);
    expect(in, unit, 0, size, rank * unit);
    MPI_Scan(out, in, unit, map_type, op, WORLD);
    expect(in, unit, 0, rank + 1, 0);
    MPI_Exscan(out, in, unit, map_type, op, WORLD);
    expect(in, rank > 0 ? unit : 0, 0, rank, 0);
}

static void try_moves(void) {
    int own_counts[MOST_RANKS], own_starts[MOST_RANKS];
    MPI_Allgatherv(out, counts[rank], map_type, in, counts, starts, map_type, WORLD);
    for (int peer = 0; peer < size; peer++) {
        expect(in + starts[peer], counts[peer], peer, peer + 1, 0);
        own_counts[peer] = counts[rank];
        own_starts[peer] = peer * counts[rank];
    }
    MPI_Barrier(WORLD);
    MPI_Alltoallv(out, counts, starts, map_type, in, own_counts, own_starts, map_type, WORLD);
    for (int peer = 0; peer < size; peer++)
        expect(in + own_starts[peer], counts[rank], peer, peer + 1, starts[rank]);
}

static void prepare(bool op_commutes) {
    assert(size <= MOST_RANKS);
    commutes = op_commutes;
    MPI_Type_contiguous(2, MPI_UNSIGNED, &map_type);
    MPI_Type_commit(&map_type);
    MPI_Op_create(combine_all, commutes, &op);
    for (int i = 0; i < ROOM; i++)
        out[i] = map_of(rank, i);
}

/* Some pieces are empty, and with the larger unit messages are sent from the plan's own memory. */
static void uneven(void) {
    for (int round = 0; round < 4; round++) {
        int unit = round < 2 ? 1 : 600;
        prepare(round % 2);
        for (int peer = 0; peer < size; peer++) {
            counts[peer] = (peer + 1) % 3 * unit;
            starts[peer + 1] = starts[peer] + counts[peer];
        }
        try_reductions(unit);
        try_moves();
    }
}

static void segments(void) {
    int root = size - 1;
    prepare(true);
    MPI_Allreduce(out, in, ROOM, map_type, op, WORLD);
    expect(in, ROOM, 0, size, 0);
    MPI_Reduce(out + 1, in, ROOM - 1, map_type, op, root, WORLD);
    expect(in, rank == root ? ROOM - 1 : 0, 0, size, 1);
    MPI_Bcast(out, ROOM, map_type, root, WORLD);
    expect(out, ROOM, root, root + 1, 0);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv, (scenario[]){SCENARIO(uneven), SCENARIO(segments), {0}});
}
