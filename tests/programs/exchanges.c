/* Alltoallw, the scattering reductions, and collectives between two groups. The programs check their own results. */
#include "tests/programs/forms.h"

enum { MOST = 16, EACH = 3, ROOM = 4 * MOST * EACH, UNTOUCHED = -1, PRIME = 10007 };

/* The communicator under test. Its peers are the ranks of WORLD from `first_peer` on. */
static MPI_Comm comm = WORLD;
static int me, members, peers, first_peer, in_place;
static int out[ROOM], in[ROOM], counts[MOST], places[MOST];

static int item(int owner, int index) {
    return 1000 * owner + index;
}

static void use_world(void) {
    me = rank;
    members = peers = size;
}

/* The first `cut` ranks against the rest. */
static void use_groups(int cut) {
    MPI_Comm group;
    first_peer = rank < cut ? cut : 0;
    MPI_Comm_split(WORLD, first_peer, 0, &group);
    MPI_Intercomm_create(group, 0, WORLD, first_peer, 0, &comm);
    MPI_Comm_free(&group);
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &members);
    MPI_Comm_remote_size(comm, &peers);
}

static void prepare(void) {
    for (int i = 0; i < ROOM; i++) {
        out[i] = item(rank, i);
        in[i] = in_place ? out[i] : UNTOUCHED;
    }
}

static const void *source(void) {
    return in_place ? MPI_IN_PLACE : out;
}

static void expect(int place, int count, int peer, int first) {
    for (int i = 0; i < EACH; i++)
        assert(in[place + i] == (i < count  ? item(first_peer + peer, first + i)
                                 : in_place ? out[place + i]
                                            : UNTOUCHED));
}

static void allgather(void) {
    prepare();
    IN_FORM(MPI_Allgather, MPI_Iallgather, out, EACH, MPI_INT, in, EACH, MPI_INT, comm);
    for (int peer = 0; peer < peers; peer++) {
        expect(peer * EACH, EACH, peer, 0);
        counts[peer] = (first_peer + peer) % EACH;
        places[peer] = (peers - 1 - peer) * EACH;
    }
    prepare();
    IN_FORM(MPI_Allgatherv, MPI_Iallgatherv, out, rank % EACH, MPI_INT, in, counts, places, MPI_INT, comm);
    for (int peer = 0; peer < peers; peer++)
        expect(places[peer], counts[peer], peer, 0);
}

static void alltoall(void) {
    prepare();
    IN_FORM(MPI_Alltoall, MPI_Ialltoall, source(), EACH, MPI_INT, in, EACH, MPI_INT, comm);
    for (int peer = 0; peer < peers; peer++) {
        expect(peer * EACH, EACH, peer, me * EACH);
        counts[peer] = (me + peer) % EACH;
        places[peer] = peer * EACH;
    }
    prepare();
    IN_FORM(MPI_Alltoallv, MPI_Ialltoallv, source(), counts, places, MPI_INT, in, counts, places, MPI_INT, comm);
    for (int peer = 0; peer < peers; peer++)
        expect(places[peer], counts[peer], peer, me * EACH);
}

/* Two ints go to an odd peer as one pair. */
static void alltoallw(void) {
    MPI_Datatype pair, types[MOST];
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    for (int peer = 0; peer < peers; peer++) {
        int ints = (me + peer) % EACH, paired = ints == 2 && peer % 2;
        types[peer] = paired ? pair : MPI_INT;
        counts[peer] = paired ? 1 : ints;
        places[peer] = peer * EACH * (int)sizeof(int);
    }
    prepare();
    IN_FORM(MPI_Alltoallw, MPI_Ialltoallw, source(), counts, places, types, in, counts, places, types, comm);
    for (int peer = 0; peer < peers; peer++)
        expect(peer * EACH, (me + peer) % EACH, peer, me * EACH);
    MPI_Type_free(&pair);
}

/* An element is the map x -> factor x + offset modulo a prime. Composing them does not commute. */
typedef struct map {
    int factor, offset;
} map;

static map composed(map a, map b) {
    return (map){a.factor % PRIME * (b.factor % PRIME) % PRIME,
                 (a.offset % PRIME * (b.factor % PRIME) + b.offset) % PRIME};
}

static void compose(void *first, void *second, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        ((map *)second)[i] = composed(((map *)first)[i], ((map *)second)[i]);
}

static void expect_reduced(MPI_Op op, int first, int count) {
    const map *results = (const map *)in;
    for (int i = 0; i < count; i++) {
        map got = results[i], wanted = {0};
        for (int peer = 0; peer < peers; peer++) {
            map next = {item(first_peer + peer, 2 * (first + i)), item(first_peer + peer, 2 * (first + i) + 1)};
            wanted = peer == 0 || op == MPI_MAXLOC ? next : composed(wanted, next);
        }
        assert(got.factor == wanted.factor && got.offset == wanted.offset);
    }
    assert(in_place || results[count].factor == UNTOUCHED);
}

/* Two groups must reduce vectors of one length, so the blocks are as long as the other group. */
static void reduce_scatter(MPI_Op op) {
    int block = comm == WORLD ? 2 : peers, first = 0, total = 0;
    prepare();
    IN_FORM(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, source(), in, block, MPI_2INT, op, comm);
    expect_reduced(op, me * block, block);
    for (int member = 0; member < members; member++) {
        first = member == me ? total : first;
        counts[member] = member < members - 1 ? (member + 1) % EACH : 2 * MOST - total;
        total += counts[member];
    }
    prepare();
    IN_FORM(MPI_Reduce_scatter, MPI_Ireduce_scatter, source(), in, counts, MPI_2INT, op, comm);
    expect_reduced(op, first, counts[me]);
}

/* The root is the last rank of WORLD. */
static void reduce(MPI_Op op) {
    int root = first_peer ? peers - 1 : rank == size - 1 ? MPI_ROOT : MPI_PROC_NULL;
    prepare();
    IN_FORM(MPI_Reduce, MPI_Ireduce, root >= 0 ? out : NULL, root == MPI_ROOT ? in : NULL, EACH, MPI_2INT, op, root,
            comm);
    expect_reduced(op, 0, root == MPI_ROOT ? EACH : 0);
    prepare();
    IN_FORM(MPI_Allreduce, MPI_Iallreduce, out, in, EACH, MPI_2INT, op, comm);
    expect_reduced(op, 0, EACH);
}

static void with_each_op(void (*collective)(MPI_Op)) {
    MPI_Op op;
    MPI_Op_create(compose, 0, &op);
    collective(op);
    collective(MPI_MAXLOC);
    MPI_Op_free(&op);
}

static void within(void) {
    use_world();
    for (form = 0; form < FORMS; form++) {
        for (in_place = 0; in_place < 2; in_place++) {
            alltoallw();
            with_each_op(reduce_scatter);
        }
    }
    SAY("%s", "done");
}

static void between(void) {
    use_groups(atoi(arguments[0]));
    for (form = 0; form < FORMS; form++) {
        allgather();
        alltoall();
        alltoallw();
        with_each_op(reduce);
        with_each_op(reduce_scatter);
    }
    MPI_Comm_free(&comm);
    SAY("%s", "done");
}

/* Sums, in which an operand that counted twice would show; the longer vector takes another algorithm. */
static void sums(void) {
    for (MPI_Count block = 1; block < 100000; block *= 40000) {
        long *vector = malloc((size_t)(block * size) * sizeof *vector);
        for (long i = 0; i < block * size; i++)
            vector[i] = i << rank;
        MPI_Reduce_scatter_block_c(MPI_IN_PLACE, vector, block, MPI_LONG, MPI_SUM, WORLD);
        for (long i = 0; i < block; i++)
            assert(vector[i] == (rank * block + i) * ((1L << size) - 1));
        free(vector);
    }
    SAY("%s", "done");
}

static void bad_arguments(void) {
    int ones[] = {1, 1, 1}, negative[] = {1, -1, 1}, bytes[] = {0, 4, 8};
    MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT}, holed[] = {MPI_INT, MPI_DATATYPE_NULL, MPI_INT};
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    use_groups(1);
    assert(class_of(MPI_Alltoallw(out, ones, bytes, types, in, ones, bytes, holed, WORLD)) == MPI_ERR_TYPE);
    assert(class_of(MPI_Alltoallw(out, ones, bytes, NULL, in, ones, bytes, types, WORLD)) == MPI_ERR_ARG);
    assert(class_of(MPI_Alltoallw(in, ones, bytes, types, in, ones, bytes, types, WORLD)) == MPI_ERR_BUFFER);
    assert(class_of(MPI_Reduce_scatter(out, in, negative, MPI_INT, MPI_SUM, WORLD)) == MPI_ERR_COUNT);
    assert(class_of(MPI_Reduce_scatter_block(in, in, 1, MPI_INT, MPI_SUM, WORLD)) == MPI_ERR_BUFFER);
    assert(class_of(MPI_Reduce_scatter_block_c(out, in, 1L << 62, MPI_INT, MPI_SUM, WORLD)) == MPI_ERR_COUNT);
    assert(class_of(MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, comm)) == MPI_ERR_BUFFER);
    assert(class_of(MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, in, 1, MPI_INT, comm)) == MPI_ERR_BUFFER);
    assert(class_of(MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, comm)) == MPI_ERR_COMM);
    MPI_Comm_free(&comm);
    SAY("%s", "done");
}

/* Says which calls succeed. Of four ranks the last hears of a Bcast through another. */
static void departures(void) {
    double truth = rank / 8.0, result = 0;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    SAY("float logic %d", MPI_Allreduce(&truth, &result, 1, MPI_DOUBLE, MPI_LXOR, WORLD) == MPI_SUCCESS && result == 1);
    SAY("exscan alias %d", MPI_Exscan(in, in, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF) == MPI_SUCCESS);
    SAY("short bcast %d", MPI_Bcast(in, rank == 0 ? 1 : 2, MPI_INT, 0, WORLD) == MPI_SUCCESS);
    SAY("long bcast %d", MPI_Bcast(in, rank == 0 ? 2 : 1, MPI_INT, 0, WORLD) == MPI_SUCCESS);
}

/* The scenarios from here on are wrong, and take three ranks. */
static void wrong_piece_type(void) {
    int ones[] = {1, 1, 1}, bytes[] = {0, 4, 8};
    MPI_Datatype sent[] = {MPI_INT, MPI_INT, MPI_INT}, received[] = {MPI_INT, MPI_INT, rank == 1 ? MPI_FLOAT : MPI_INT};
    char room[3 * sizeof(int)];
    MPI_Alltoallw(out, ones, bytes, sent, room, ones, bytes, received, WORLD);
}

static void wrong_recvcounts(void) {
    MPI_Reduce_scatter(out, in, (int[]){1, rank == 2 ? 2 : 1, rank == 2 ? 1 : 2}, MPI_INT, MPI_SUM, WORLD);
}

static void wrong_vector_length(void) {
    use_groups(1);
    MPI_Reduce_scatter_block(out, in, 1, MPI_INT, MPI_SUM, comm);
}

static void wrong_op_across(void) {
    use_groups(1);
    MPI_Reduce(out, in, 1, MPI_INT, rank == 1 ? MPI_MAX : MPI_SUM,
               rank == 0   ? 0
               : rank == 1 ? MPI_ROOT
                           : MPI_PROC_NULL,
               comm);
}

static void overlapping_pieces(void) {
    int ones[] = {1, 1, 1};
    MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
    MPI_Alltoallw(out, ones, (int[]){0, 4, 8}, types, in, ones, (int[]){0, 4, 4}, types, WORLD);
}

/* Rank 2 enters only when rank 1, which needs nothing from it, has left. */
static void leaves_early(void) {
    const char *call = arguments[0];
    use_groups(strcmp(call, "no_share_across") == 0 ? 2 : 1);
    if (rank == 2)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    if (strcmp(call, "no_share") == 0)
        MPI_Reduce_scatter(out, in, (int[]){1, 0, 1}, MPI_INT, MPI_SUM, WORLD);
    else if (strcmp(call, "no_share_across") == 0)
        MPI_Reduce_scatter(out, in, (int[]){1, 0}, MPI_INT, MPI_SUM, comm);
    else if (strcmp(call, "allreduce") == 0)
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, comm);
    else if (strcmp(call, "allgather") == 0)
        MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, comm);
    else if (strcmp(call, "alltoall") == 0)
        MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, comm);
    else
        MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, rank == 0 ? MPI_ROOT : 0, comm);
    if (rank == 1)
        MPI_Send(NULL, 0, MPI_INT, 2, 0, WORLD);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv) {
    static const scenario list[] = {SCENARIO(within),
                                    SCENARIO(between),
                                    SCENARIO(sums),
                                    SCENARIO(bad_arguments),
                                    SCENARIO(departures),
                                    SCENARIO(wrong_piece_type),
                                    SCENARIO(wrong_recvcounts),
                                    SCENARIO(wrong_vector_length),
                                    SCENARIO(wrong_op_across),
                                    SCENARIO(overlapping_pieces),
                                    SCENARIO(leaves_early),
                                    {0}};
    return run_scenario(argc, argv, list);
}
