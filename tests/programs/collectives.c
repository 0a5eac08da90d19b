/* Every collective in both forms, in place and not, from every root. Each result is checked, and printed as a hash. */
#include "tests/programs/scenario.h"

enum { MOST = 16, EACH = 3, ROOM = 2 * MOST * EACH, UNTOUCHED = -1 };

static int nonblocking, in_place;
static int out[ROOM], in[ROOM], counts[MOST], places[MOST];

#define COLLECTIVE(blocking_name, nonblocking_name, ...)    \
    do {                                                    \
        MPI_Request request = MPI_REQUEST_NULL;             \
        if (nonblocking)                                    \
            nonblocking_name(__VA_ARGS__, WORLD, &request); \
        else                                                \
            blocking_name(__VA_ARGS__, WORLD);              \
        MPI_Wait(&request, MPI_STATUS_IGNORE);              \
    } while (0)

static int item(int owner, int index) {
    return 1000 * owner + index;
}

/* Varying pieces lie in reverse order, with gaps, and one of every three is empty. */
static void prepare(int varying) {
    for (int i = 0; i < ROOM; i++) {
        out[i] = item(rank, i);
        in[i] = UNTOUCHED;
    }
    for (int peer = 0; peer < size; peer++) {
        counts[peer] = varying ? (peer + 1) % EACH : EACH;
        places[peer] = (varying ? size - 1 - peer : peer) * EACH;
    }
}

static void expect(const int *got, int count, int owner, int first) {
    for (int i = 0; i < EACH; i++)
        assert(got[i] == (i < count ? item(owner, first + i) : UNTOUCHED));
}

static void show(const char *name) {
    unsigned hash = 0;
    for (int i = 0; i < ROOM; i++)
        hash = hash * 31 + (unsigned)in[i];
    SAY("%s %x", name, hash);
}

static void scatter(int root, int varying) {
    void *target = in_place && rank == root ? MPI_IN_PLACE : in;
    prepare(varying);
    if (varying)
        COLLECTIVE(MPI_Scatterv, MPI_Iscatterv, out, counts, places, MPI_INT, target, counts[rank], MPI_INT, root);
    else
        COLLECTIVE(MPI_Scatter, MPI_Iscatter, out, EACH, MPI_INT, target, EACH, MPI_INT, root);
    expect(in, target == in ? counts[rank] : 0, root, places[rank]);
    show("scatter");
}

/* A root of -1 stands for all ranks. */
static void gather(int root, int varying) {
    int receives = root < 0 || rank == root;
    const void *source = in_place && receives ? MPI_IN_PLACE : out;
    prepare(varying);
    if (source != out)
        memcpy(in + places[rank], out, (size_t)counts[rank] * sizeof(int));
    if (root < 0 && varying)
        COLLECTIVE(MPI_Allgatherv, MPI_Iallgatherv, source, counts[rank], MPI_INT, in, counts, places, MPI_INT);
    else if (root < 0)
        COLLECTIVE(MPI_Allgather, MPI_Iallgather, source, EACH, MPI_INT, in, EACH, MPI_INT);
    else if (varying)
        COLLECTIVE(MPI_Gatherv, MPI_Igatherv, source, counts[rank], MPI_INT, in, counts, places, MPI_INT, root);
    else
        COLLECTIVE(MPI_Gather, MPI_Igather, source, EACH, MPI_INT, in, EACH, MPI_INT, root);
    for (int peer = 0; peer < size; peer++)
        expect(in + places[peer], receives ? counts[peer] : 0, peer, 0);
    show("gather");
}

static void alltoall(int varying) {
    const void *source = in_place ? MPI_IN_PLACE : out;
    prepare(varying);
    for (int peer = 0; varying && peer < size; peer++)
        counts[peer] = (rank + peer) % EACH;
    for (int peer = 0; in_place && peer < size; peer++)
        memcpy(in + places[peer], out + places[peer], (size_t)counts[peer] * sizeof(int));
    if (varying)
        COLLECTIVE(MPI_Alltoallv, MPI_Ialltoallv, source, counts, places, MPI_INT, in, counts, places, MPI_INT);
    else
        COLLECTIVE(MPI_Alltoall, MPI_Ialltoall, source, EACH, MPI_INT, in, EACH, MPI_INT);
    for (int peer = 0; peer < size; peer++)
        expect(in + places[peer], counts[peer], peer, places[rank]);
    show("alltoall");
}

static void bcast(int root) {
    prepare(0);
    COLLECTIVE(MPI_Bcast, MPI_Ibcast, rank == root ? out : in, EACH, MPI_INT, root);
    expect(in, rank == root ? 0 : EACH, root, 0);
    show("bcast");
}

/* An operand is a run of ranks, first and last, with a gap between the two. Only neighbours in order join. */
static void join_runs(void *left, void *right, int *count, MPI_Datatype *type) {
    const int *a = left;
    int *b = right;
    assert(*count == 1 && *type != MPI_DATATYPE_NULL && a[2] + 1 == b[0]);
    b[0] = a[0];
}

/* The kinds are the roots of Reduce, and below them Allreduce, Scan and Exscan. */
static void reduce(int kind, MPI_Datatype type, MPI_Op op) {
    int last = kind == -2 ? rank : kind == -3 ? rank - 1 : size - 1, gets_result = kind < 0 ? last >= 0 : kind == rank;
    const void *source = in_place && (kind < 0 || kind == rank) ? MPI_IN_PLACE : out;
    prepare(0);
    int *operand = source == out ? out : in;
    operand[0] = operand[2] = rank;
    if (kind == -1)
        COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, source, in, 1, type, op);
    else if (kind == -2)
        COLLECTIVE(MPI_Scan, MPI_Iscan, source, in, 1, type, op);
    else if (kind == -3)
        COLLECTIVE(MPI_Exscan, MPI_Iexscan, source, in, 1, type, op);
    else
        COLLECTIVE(MPI_Reduce, MPI_Ireduce, source, in, 1, type, op, kind);
    if (gets_result && op == MPI_SUM)
        assert(in[0] == last * (last + 1) / 2);
    else if (gets_result)
        assert(in[0] == 0 && in[1] == UNTOUCHED && in[2] == last);
}

static void in_every_form(void) {
    MPI_Datatype ends;
    MPI_Op join;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Op_create(join_runs, 0, &join);
    for (int form = 0; form < 4; form++) {
        nonblocking = form % 2;
        in_place = form / 2;
        for (int varying = 0; varying < 2; varying++) {
            for (int root = 0; root < size; root++) {
                scatter(root, varying);
                gather(root, varying);
            }
            gather(-1, varying);
            alltoall(varying);
        }
        for (int kind = -3; kind < size; kind++) {
            reduce(kind, MPI_INT, MPI_SUM);
            reduce(kind, ends, join);
        }
        bcast(form % size);
    }
    MPI_Op_free(&join);
    MPI_Type_free(&ends);
}

static void every_op(void) {
    static const MPI_Op ops[] = {MPI_MAX, MPI_MIN,  MPI_SUM,  MPI_PROD, MPI_LAND,
                                 MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR,  MPI_BXOR};
    static const MPI_Datatype integers[] = {MPI_SIGNED_CHAR, MPI_SHORT, MPI_UNSIGNED, MPI_LONG};
    struct {
        double value;
        int index;
    } mine[2] = {{rank % 2, rank}, {-rank, rank}}, best[2];
    for (int i = 0; i < 40; i++) {
        union {
            signed char tiny;
            short narrow;
            unsigned positive;
            long wide;
        } operand, result = {.wide = 0};
        operand.wide = integers[i % 4] == MPI_UNSIGNED ? rank : 3 - 2 * rank; /* MPICH 4.0.2 compares it as signed */
        MPI_Allreduce(&operand, &result, 1, integers[i % 4], ops[i / 4], WORLD);
        SAY("op %d: %lx", i, result.wide);
    }
    MPI_Allreduce(mine, best, 2, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    SAY("maxloc %g %d %g %d", best[0].value, best[0].index, best[1].value, best[1].index);
    double factor[2] = {1, rank}, product[2];
    MPI_Allreduce(factor, product, 1, MPI_C_DOUBLE_COMPLEX, MPI_PROD, WORLD);
    SAY("complex %g %g", product[0], product[1] + 0.0);
}

static void persistent(void) {
    int total;
    MPI_Request request;
    MPI_Allreduce_init(out, &total, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (int round = 1; round <= 3; round++) {
        out[0] = round;
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        assert(total == round * size);
    }
    MPI_Request_free(&request);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(in_every_form), SCENARIO(every_op), SCENARIO(persistent), {0}});
}
