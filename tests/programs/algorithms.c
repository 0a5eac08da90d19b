/* The collectives that have a choice of algorithms: whether their results are right, and how long they take. */
#include "scenario.h"

#include <math.h>
#include <stdbool.h>
#include <time.h>

enum { GAP = -7, MODULUS = 32749, LONG_COUNT = 16387, LENT_COUNT = 521 /* just over 4 KiB */ };

/* A map x -> slope * x + shift. Its datatype skips the gap, which no collective may touch. */
typedef struct item {
    int slope, gap, shift;
} item;

static MPI_Datatype item_type;
static MPI_Op composition, addition;

/* One call's circumstances. */
typedef struct trial {
    MPI_Comm comm;
    int rank, peers, root, count;
    bool is_root, has_piece, in_place;
} trial;

static item item_of(int from, int to, int index) {
    return (item){(from * 131 + to * 17 + index) % MODULUS + 1, GAP, (from + 3 * to + 7 * index) % MODULUS};
}

static item compose(item first, item second) {
    return (item){first.slope * second.slope % MODULUS, GAP, (first.shift * second.slope + second.shift) % MODULUS};
}

static item add(item first, item second) {
    return (item){first.slope + second.slope, GAP, first.shift + second.shift};
}

static void apply(item (*function)(item, item), const item *in, item *inout, int count) {
    for (int i = 0; i < count; i++) {
        item result = function(in[i], inout[i]);
        inout[i].slope = result.slope;
        inout[i].shift = result.shift;
    }
}

static void compose_all(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)type;
    apply(compose, in, inout, *count);
}

static void add_all(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)type;
    apply(add, in, inout, *count);
}

static item *blank(const trial *t, int pieces) {
    item *items = malloc(sizeof *items * ((size_t)pieces * t->count + 1));
    for (int i = 0; i <= pieces * t->count; i++)
        items[i] = (item){0, GAP, 0};
    return items;
}

static item *piece(const trial *t, item *items, int index) {
    return items + (size_t)index * t->count;
}

static void fill(const trial *t, item *items, int from, int to) {
    for (int i = 0; i < t->count; i++)
        items[i] = item_of(from, to, i);
}

static bool same(item a, item b) {
    return a.slope == b.slope && a.gap == b.gap && a.shift == b.shift;
}

static void expect(const trial *t, const item *items, int from, int to) {
    for (int i = 0; i < t->count; i++)
        assert(same(items[i], item_of(from, to, i)));
}

static void try_scatter(const trial *t) {
    item *all = blank(t, t->peers), *mine = blank(t, 1);
    for (int peer = 0; t->is_root && peer < t->peers; peer++)
        fill(t, piece(t, all, peer), 1, peer);
    bool in_place = t->in_place && t->is_root;
    MPI_Scatter(all, t->count, item_type, in_place ? MPI_IN_PLACE : mine, t->count, item_type, t->root, t->comm);
    if (t->has_piece)
        expect(t, in_place ? piece(t, all, t->rank) : mine, 1, t->rank);
    free(all);
    free(mine);
}

static void try_gather(const trial *t) {
    item *all = blank(t, t->peers), *mine = blank(t, 1);
    bool in_place = t->in_place && t->is_root;
    fill(t, in_place ? piece(t, all, t->rank) : mine, t->rank, 1);
    MPI_Gather(in_place ? MPI_IN_PLACE : mine, t->count, item_type, all, t->count, item_type, t->root, t->comm);
    for (int peer = 0; t->is_root && peer < t->peers; peer++)
        expect(t, piece(t, all, peer), peer, 1);
    free(all);
    free(mine);
}

/* The root names the same data by another datatype. */
static void try_bcast(const trial *t) {
    item *data = blank(t, 1);
    MPI_Datatype whole;
    MPI_Type_contiguous(t->count, item_type, &whole);
    MPI_Type_commit(&whole);
    if (t->is_root)
        fill(t, data, 2, 3);
    MPI_Bcast(data, t->is_root ? 1 : t->count, t->is_root ? whole : item_type, t->root, t->comm);
    if (t->has_piece)
        expect(t, data, 2, 3);
    MPI_Type_free(&whole);
    free(data);
}

static void try_reduction(const trial *t, bool everywhere, bool commutes) {
    item *in = blank(t, 1), *out = blank(t, 1);
    bool gets_result = everywhere || t->is_root, in_place = t->in_place && gets_result;
    MPI_Op op = commutes ? addition : composition;
    fill(t, in_place ? out : in, t->rank, 0);
    if (everywhere)
        MPI_Allreduce(in_place ? MPI_IN_PLACE : in, out, t->count, item_type, op, t->comm);
    else
        MPI_Reduce(in_place ? MPI_IN_PLACE : in, out, t->count, item_type, op, t->root, t->comm);
    for (int i = 0; gets_result && i < t->count; i++) {
        item expected = item_of(0, 0, i);
        for (int peer = 1; peer < t->peers; peer++)
            expected = (commutes ? add : compose)(expected, item_of(peer, 0, i));
        assert(same(out[i], expected));
    }
    free(in);
    free(out);
}

static void try_reduce(const trial *t) {
    try_reduction(t, false, true);
    try_reduction(t, false, false);
}

/* With a predefined op, in a persistent request that is started twice. */
static void try_sums(const trial *t) {
    int *in = calloc(t->count + 1, sizeof *in), *out = calloc(t->count + 1, sizeof *out);
    MPI_Request request;
    MPI_Allreduce_init(in, out, t->count, MPI_INT, MPI_SUM, t->comm, MPI_INFO_NULL, &request);
    for (int start = 0; start < 2; start++) {
        for (int i = 0; i < t->count; i++)
            in[i] = t->rank + i + start;
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < t->count; i++)
            assert(out[i] == t->peers * (t->peers - 1) / 2 + t->peers * (i + start));
    }
    MPI_Request_free(&request);
    free(in);
    free(out);
}

static void try_allreduce(const trial *t) {
    try_reduction(t, true, true);
    try_reduction(t, true, false);
    try_sums(t);
}

static void try_allgather(const trial *t) {
    item *all = blank(t, t->peers), *mine = blank(t, 1);
    fill(t, t->in_place ? piece(t, all, t->rank) : mine, t->rank, 1);
    MPI_Allgather(t->in_place ? MPI_IN_PLACE : mine, t->count, item_type, all, t->count, item_type, t->comm);
    for (int peer = 0; peer < t->peers; peer++)
        expect(t, piece(t, all, peer), peer, 1);
    free(all);
    free(mine);
}

static void try_alltoall(const trial *t) {
    item *out = blank(t, t->peers), *in = blank(t, t->peers);
    for (int peer = 0; peer < t->peers; peer++)
        fill(t, piece(t, t->in_place ? in : out, peer), t->rank, peer);
    MPI_Alltoall(t->in_place ? MPI_IN_PLACE : out, t->count, item_type, in, t->count, item_type, t->comm);
    for (int peer = 0; peer < t->peers; peer++)
        expect(t, piece(t, in, peer), peer, t->rank);
    free(out);
    free(in);
}

typedef struct subject {
    const char *name;
    void (*try)(const trial *);
    bool has_root, works_across, has_segments;
} subject;

static void try_within(const subject *tried, MPI_Comm comm) {
    trial t = {.comm = comm, .has_piece = true};
    MPI_Comm_rank(comm, &t.rank);
    MPI_Comm_size(comm, &t.peers);
    const int counts[] = {0, 1, t.peers, 2 * t.peers + 3};
    for (t.root = 0; t.root < (tried->has_root ? t.peers : 1); t.root += 1 + t.peers / 7 * 2) {
        t.is_root = t.rank == t.root;
        for (int i = 0; i < 8; i++) {
            t.count = counts[i / 2];
            t.in_place = i % 2;
            tried->try(&t);
        }
    }
    t.root = t.peers / 2;
    t.is_root = t.rank == t.root;
    t.count = tried->has_segments ? LONG_COUNT : LONG_COUNT / 2;
    if (t.peers == 3)
        tried->try(&t);
}

/* Between the first `near` ranks and the rest. */
static MPI_Comm join_sides(int near) {
    MPI_Comm side, both;
    MPI_Comm_split(WORLD, rank < near, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank < near ? near : 0, 0, &both);
    MPI_Comm_free(&side);
    return both;
}

/* The root is the last rank of one side, and then of the other. */
static void try_across(const subject *tried, int near) {
    trial t = {.comm = join_sides(near)};
    MPI_Comm_rank(t.comm, &t.rank);
    MPI_Comm_remote_size(t.comm, &t.peers);
    const int counts[] = {0, 1, 300};
    for (int i = 0; i < 6; i++) {
        t.count = counts[i / 2];
        t.has_piece = (rank < near) == i % 2;
        t.is_root = !t.has_piece && t.rank == size - t.peers - 1;
        t.root = t.has_piece ? t.peers - 1 : t.is_root ? MPI_ROOT : MPI_PROC_NULL;
        tried->try(&t);
    }
    MPI_Comm_free(&t.comm);
}

static void try_everywhere(const subject *tried) {
    static const int sizes[] = {1, 2, 3, 4, 6, 7, 8, 11};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        MPI_Comm comm;
        MPI_Comm_split(WORLD, rank < sizes[i] ? 0 : MPI_UNDEFINED, i % 2 ? rank : -rank, &comm);
        if (comm != MPI_COMM_NULL) {
            try_within(tried, comm);
            MPI_Comm_free(&comm);
        }
    }
    try_within(tried, WORLD);
    if (tried->works_across)
        try_across(tried, 3);
}

/* Every message is long enough to be sent from the plan's own memory, even where the data is divided among the ranks.
 */
static void try_long_messages(const subject *tried) {
    for (int ranks = size; ranks >= 4; ranks -= 2) {
        trial t = {.has_piece = true, .rank = rank, .peers = ranks, .root = ranks / 2, .is_root = rank == ranks / 2};
        t.count = tried->has_segments ? 2 * ranks * LENT_COUNT : LENT_COUNT;
        MPI_Comm_split(WORLD, rank < ranks ? 0 : MPI_UNDEFINED, 0, &t.comm);
        if (t.comm == MPI_COMM_NULL)
            return;
        tried->try(&t);
        t.in_place = true;
        tried->try(&t);
        MPI_Comm_free(&t.comm);
    }
}

/* The argument names a collective, or is "each". */
static void try_subjects(void (*try)(const subject *)) {
    static const subject subjects[] = {
        {"scatter", try_scatter, true, true, false},      {"bcast", try_bcast, true, true, true},
        {"gather", try_gather, true, true, false},        {"reduce", try_reduce, true, false, true},
        {"allreduce", try_allreduce, false, false, true}, {"allgather", try_allgather, false, false, false},
        {"alltoall", try_alltoall, false, false, false}};
    MPI_Type_vector(2, 1, 2, MPI_INT, &item_type);
    MPI_Type_commit(&item_type);
    MPI_Op_create(compose_all, 0, &composition);
    MPI_Op_create(add_all, 1, &addition);
    for (size_t i = 0; i < sizeof subjects / sizeof *subjects; i++)
        if (strcmp(arguments[0], subjects[i].name) == 0 || strcmp(arguments[0], "each") == 0)
            try(&subjects[i]);
}

static void results(void) {
    try_subjects(try_everywhere);
}

static void long_results(void) {
    try_subjects(try_long_messages);
}

/* Each side's leader sends its sum from the memory into which it receives the other's. */
static void long_sums_across(void) {
    trial t = {.comm = join_sides(2), .count = LONG_COUNT};
    MPI_Comm_rank(t.comm, &t.rank);
    MPI_Comm_remote_size(t.comm, &t.peers);
    try_sums(&t);
    MPI_Comm_free(&t.comm);
}

/* Sums until a death stops it, and then reuses memory while the other ranks may still be reading what it has sent. */
static void sums_despite_death(void) {
    enum { COUNT = 8 * 1024, ROUNDS = 3 };
    static int in[COUNT], out[COUNT];
    int round = 0;
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Allreduce_init(in, out, COUNT, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++)
            in[i] = rank + i + round;
        if (MPI_Start(&request) != MPI_SUCCESS || MPI_Wait(&request, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            break;
        for (int i = 0; i < COUNT; i++)
            assert(out[i] == size * (size - 1) / 2 + size * (i + round));
    }
    MPI_Request_free(&request);
    memset(in, -1, sizeof in);
    MPI_Allreduce(in, out, COUNT, MPI_INT, MPI_SUM, MPI_COMM_SELF);
    SAY("%d", round);
}

static bool has_word(const char *word) {
    char **argument = arguments;
    while (*argument && strcmp(*argument, word) != 0)
        argument++;
    return *argument;
}

static void call_reduction(char *out, char *in, int bytes, int root) {
    MPI_Op op = MPI_BOR;
    MPI_Datatype type = MPI_BYTE;
    MPI_Request request;
    if (has_word("own-op") || has_word("ordered-op")) {
        MPI_Op_create(add_all, has_word("own-op"), &op);
        MPI_Type_contiguous(3, MPI_INT, &type);
        MPI_Type_commit(&type);
        bytes /= (int)sizeof(item);
    }
    if (has_word("reduce"))
        MPI_Reduce(out, in, bytes, type, op, root, WORLD);
    else if (has_word("allreduce"))
        MPI_Allreduce(out, in, bytes, type, op, WORLD);
    else if (MPI_Iallreduce(out, in, bytes, type, op, WORLD, &request) == MPI_SUCCESS)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void time_call(MPI_Comm comm, int bytes) {
    int root = comm != WORLD && rank == 0 ? MPI_ROOT : 0;
    char *out = calloc(size, bytes), *in = calloc(size, bytes);
    double start = MPI_Wtime();
    if (has_word("scatter"))
        MPI_Scatter(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, root, comm);
    else if (has_word("bcast"))
        MPI_Bcast(in, bytes, MPI_BYTE, root, comm);
    else if (has_word("gather"))
        MPI_Gather(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, root, comm);
    else if (has_word("allgather"))
        MPI_Allgather(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, comm);
    else if (has_word("alltoall"))
        MPI_Alltoall(has_word("in-place") ? MPI_IN_PLACE : out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, comm);
    else
        call_reduction(out, in, bytes, root);
    SAY("%.9f", MPI_Wtime() - start);
    free(out);
    free(in);
}

/* The arguments are a collective, the bytes of a rank in each call, and words for its variants. All ranks start a call
 * at the same time, with rank 0 as the root, and say how long it takes them. */
static void timed(void) {
    enum { SECONDS_APART = 10 };
    MPI_Comm comm = has_word("inter") ? join_sides(1) : WORLD;
    for (int i = 1; arguments[i] && atoi(arguments[i]) > 0; i++) {
        long wait = lround(1e9 * (i * SECONDS_APART - MPI_Wtime()));
        nanosleep(&(struct timespec){wait / 1000000000, wait % 1000000000}, NULL);
        time_call(comm, atoi(arguments[i]));
    }
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(results),
                                     SCENARIO(long_results),
                                     SCENARIO(long_sums_across),
                                     SCENARIO(sums_despite_death),
                                     SCENARIO(timed),
                                     {0}});
}
