/* Data that is large enough to go from one rank's buffer straight into another's. Each scenario checks every byte. */
#include "scenario.h"
#include "tests/seeded.h"

#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, BYTES = 300000, INTS = BYTES / sizeof(int) };

/* Writes to a few stretches of zeroed memory, and leaves the other pages untouched. */
static void scribble(char *start, size_t bytes, uint64_t seed) {
    for (int left = mv_draw(&seed, 0, 6); left > 0; left--) {
        int length = mv_draw(&seed, 1, 1 << mv_draw(&seed, 0, 16)), at = mv_draw(&seed, 0, (int)bytes - length);
        memset(start + at, mv_draw(&seed, 1, 255), (size_t)length);
    }
}

/* Nothing is freed, so that each buffer is new memory. */
static void sparse(void) {
    enum { ROUNDS = 24 };
    static char *kept[ROUNDS][2];
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        int bytes = round % 8 ? BYTES : 8 * BYTES, from = mv_draw(&seed, 0, PAGE), to = mv_draw(&seed, 0, PAGE);
        size_t room = (size_t)bytes + PAGE;
        char *buffer = kept[round][0] = calloc(room, 1);
        scribble(buffer, room, 2 * round + (uint64_t)rank);
        if (rank == 0) {
            MPI_Send(buffer + from, bytes, MPI_BYTE, 1, 0, WORLD);
            continue;
        }
        MPI_Recv(buffer + to, bytes, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        char *expected = kept[round][1] = calloc(room, 2), *sent = expected + room;
        scribble(expected, room, 2 * round + 1);
        scribble(sent, room, 2 * round);
        for (int i = 0; i < bytes; i++)
            expected[to + i] = sent[from + i];
        assert(memcmp(buffer, expected, room) == 0);
    }
}

static int *numbered(int count, int owner) {
    int *values = malloc((size_t)count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = owner + 7 * i;
    return values;
}

static void expect(int *values, int count, int owner) {
    for (int i = 0; i < count; i++)
        assert(values[i] == owner + 7 * i);
}

/* The sender uses its buffer again at once, long before the receiver looks. */
static void into_each_kind_of_memory(void) {
    static int global[INTS];
    int local[INTS], *block = numbered(INTS, -1), *targets[] = {global, local, block};
    for (int i = 0; i < 3; i++) {
        MPI_Request request;
        int *out = numbered(INTS, i);
        if (rank == 0) {
            MPI_Send(out, INTS, MPI_INT, 1, 0, WORLD);
            memset(out, 0, BYTES);
        } else {
            MPI_Irecv(targets[i], INTS, MPI_INT, 0, 0, WORLD, &request);
            sleep(1);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            expect(targets[i], INTS, i);
        }
        free(out);
    }
    free(block);
}

static void strided_and_truncated(void) {
    int *values = numbered(2 * INTS, rank);
    MPI_Datatype alternate;
    MPI_Type_vector(INTS - 1, 1, 2, MPI_INT, &alternate);
    MPI_Type_commit(&alternate);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 0)
        MPI_Send(values, INTS, MPI_INT, 1, 0, WORLD);
    else
        assert(class_of(MPI_Recv(values, 1, alternate, 0, 0, WORLD, MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE);
    for (int i = 0; rank == 1 && i < 2 * INTS; i++)
        assert(values[i] == (i % 2 || i == 2 * INTS - 2 ? 1 + 7 * i : 7 * (i / 2)));
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Type_free(&alternate);
    free(values);
}

static void replaced(void) {
    int *values = numbered(INTS, rank);
    MPI_Request request;
    MPI_Sendrecv_replace(values, INTS, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    expect(values, INTS, 1 - rank);
    MPI_Isendrecv_replace(values, INTS, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect(values, INTS, rank);
    free(values);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++) {
        ((int *)inout)[i] += ((int *)in)[i];
        ((int *)in)[i] = -1;
    }
}

/* Inputs stay as they are, whatever an algorithm or an op does. */
static void collectives(void) {
    int *in = numbered(2 * INTS, rank), *out = numbered(2 * INTS, -1);
    MPI_Op own;
    MPI_Op_create(add, 1, &own);
    for (int round = 0; round < 3; round++) {
        if (round < 2)
            MPI_Allreduce(in, out, INTS, MPI_INT, round ? own : MPI_SUM, WORLD);
        else
            MPI_Reduce_scatter_block(in, out, INTS, MPI_INT, MPI_SUM, WORLD);
        for (int i = 0; i < INTS; i++)
            assert(out[i] == 1 + 14 * (i + (round == 2 ? rank * INTS : 0)));
        expect(in, 2 * INTS, rank);
    }
    MPI_Alltoall(in, INTS, MPI_INT, out, INTS, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, out, INTS, MPI_INT, WORLD);
    expect(out, 2 * INTS, rank);
    MPI_Allgatherv(in, INTS, MPI_INT, out, (int[]){INTS, INTS}, (int[]){INTS, 0}, MPI_INT, WORLD);
    expect(out, INTS, 1);
    expect(out + INTS, INTS, 0);
    MPI_Op_free(&own);
    free(in);
    free(out);
}

/* The root is through before the others have come, and uses its buffer again. */
static void early_root(void) {
    enum { PIECE = 1024 };
    int *all = numbered(2 * PIECE, 0), *mine = numbered(PIECE, -1);
    sleep((unsigned)rank);
    MPI_Scatter(all, PIECE, MPI_INT, mine, PIECE, MPI_INT, 0, WORLD);
    memset(all, 0, sizeof(int[2 * PIECE]));
    expect(mine, PIECE, 7 * PIECE * rank);
    free(all);
    free(mine);
}

/* Pages of a file hold data although nothing has touched them. */
static void mapped_over_the_heap(void) {
    int *values = numbered(INTS, 5), *block = aligned_alloc(PAGE, 2 * (size_t)BYTES), file = memfd_create("data", 0);
    assert(write(file, values, BYTES) == BYTES);
    if (rank == 0) {
        assert(mmap(block, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file, 0) == block);
        MPI_Send(block, INTS, MPI_INT, 1, 0, WORLD);
    } else {
        MPI_Recv(block, INTS, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        expect(block, INTS, 5);
    }
    close(file);
    free(values);
    free(block);
}

/* The most MiB that the process of all ranks has held. */
static void say_peak(void) {
    char line[256];
    FILE *status = rank == 0 ? fopen("/proc/self/status", "r") : NULL;
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            SAY("%ld", strtol(line + strlen("VmHWM:"), NULL, 10) >> 10);
    if (status)
        fclose(status);
}

static void untouched(void) {
    enum { MANY = 256 << 20 };
    char *bytes = calloc(MANY, 1);
    bytes[MANY / 2] = (char)(1 - rank);
    MPI_Bcast(bytes, MANY, MPI_BYTE, 0, WORLD);
    if (rank == 1)
        MPI_Send(bytes, MANY, MPI_BYTE, 0, 0, WORLD);
    else
        MPI_Recv(bytes, MANY, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    assert(bytes[MANY / 2] == 1 && bytes[MANY - 1] == 0);
    say_peak();
    free(bytes);
}

/* Only the first few ranks use their blocks. */
static void few_fill(void) {
    enum { MIB = 1 << 20, FILLING = 4 };
    volatile char *block = malloc(MIB);
    for (int i = 0; rank < FILLING && i < MIB; i += PAGE / 2)
        block[i] = 1;
    MPI_Barrier(WORLD);
    say_peak();
    free((void *)block);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(sparse),
                                     SCENARIO(into_each_kind_of_memory),
                                     SCENARIO(strided_and_truncated),
                                     SCENARIO(replaced),
                                     SCENARIO(collectives),
                                     SCENARIO(early_root),
                                     SCENARIO(mapped_over_the_heap),
                                     SCENARIO(untouched),
                                     SCENARIO(few_fill),
                                     {0}});
}
