/* Programs that damage their memory or never end, for test_misbehaviour.py. The last rank is the culprit. */
#include "tests/programs/scenario.h"

#include <malloc.h>
#include <stdint.h>
#include <unistd.h>

#define CULPRIT (rank == size - 1)

/* The compiler and the linter must not see what is done to a block. */
void *(*volatile hidden_malloc)(size_t) = malloc;
void *(*volatile hidden_calloc)(size_t, size_t) = calloc;
void *(*volatile hidden_realloc)(void *, size_t) = realloc;
void (*volatile hidden_free)(void *) = free;
void *(*volatile hidden_memset)(void *, int, size_t) = memset;

static volatile long value;
static volatile int always = 1;

static char *megabyte(void) {
    static char *block;
    return block ? block : (block = calloc(1, 1 << 20));
}

static void meet(void) {
    MPI_Barrier(WORLD);
}

static long descend(long depth) {                    /* recursion */
    volatile long frame[8] = {depth};                /* recursion */
    return always ? descend(depth + 1) + *frame : 0; /* recursion */
}

static void recursion(void) {
    meet();
    if (CULPRIT || arguments[0])
        value = descend(0);
}

static void huge_frame(void) {
    meet();
    if (CULPRIT) {
        volatile char frame[strtol(arguments[0], NULL, 10) << 20]; /* huge_frame */
        frame[0] = 1;                                              /* huge_frame */
        MPI_Barrier(WORLD);                                        /* huge_frame */
        value += frame[0];
    } else {
        meet();
    }
}

/* Every rank has blocks on both sides of the one that is misused, and goes on using its heap. */
static void misuse(void (*deed)(char *block), char *block) {
    char *after = hidden_calloc(1, 40);
    meet();
    if (CULPRIT)
        deed(block);
    meet();
    hidden_free(hidden_malloc(40));
    hidden_free(after);
    meet();
}

static void free_twice(char *block) {
    hidden_free(block);
    hidden_free(block); /* double_free */
}

static void free_stack(char *block) {
    hidden_free(&block); /* stack_free */
}

static void free_global(char *block) {
    (void)block;
    hidden_free(&size); /* global_free */
}

static void free_middle(char *block) {
    hidden_free(block + 16); /* inner_free */
}

static void overrun_far(char *block) {
    hidden_memset(block, 'A', 400);
}

static void overrun_by_one(char *block) {
    block[40] = 0;
}

static void underrun_by_one(char *block) {
    ((volatile int *)block)[-1] = 7;
}

static void write_after(char *block) {
    hidden_free(block); /* stale_write */
    hidden_memset(block, 'A', 16);
}

#define MISUSE(name, deed)               \
    static void name(void) {             \
        misuse(deed, hidden_malloc(40)); \
    }

MISUSE(double_free, free_twice)
MISUSE(stack_free, free_stack)
MISUSE(global_free, free_global)
MISUSE(inner_free, free_middle)
MISUSE(overrun, overrun_far)       /* overrun */
MISUSE(off_by_one, overrun_by_one) /* off_by_one */
MISUSE(underrun, underrun_by_one)  /* underrun */
MISUSE(stale_write, write_after)

static void overrun_and_deadlock(void) {
    char *block = hidden_malloc(40); /* overrun_and_deadlock */
    if (CULPRIT)
        overrun_by_one(block);
    else
        meet();
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

/* Seeded; each block holds its own pattern up to its usable size. */
static void sound_heap(void) {
    enum { SLOTS = 64 };
    unsigned char *blocks[SLOTS] = {0};
    size_t lengths[SLOTS] = {0};
    srandom(rank);
    for (int step = 0; step < 3000; step++) {
        int slot = (int)(random() % SLOTS), way = (int)(random() % 4);
        size_t bytes = 1 + (size_t)random() % (1U << random() % 19), alignment = (size_t)8 << random() % 10;
        if (way != 0)
            free(blocks[slot]);
        size_t kept = way == 0 ? lengths[slot] < bytes ? lengths[slot] : bytes : way == 1 ? bytes : 0;
        blocks[slot] = way == 0   ? hidden_realloc(blocks[slot], bytes)
                       : way == 1 ? calloc(1, bytes)
                       : way == 2 ? memalign(alignment, bytes)
                                  : malloc(bytes);
        lengths[slot] = malloc_usable_size(blocks[slot]);
        assert(lengths[slot] >= bytes && (uintptr_t)blocks[slot] % (way == 2 ? alignment : 16) == 0);
        for (size_t i = 0; i < kept; i++)
            assert(blocks[slot][i] == (way == 0 ? slot + 1 : 0));
        memset(blocks[slot], slot + 1, lengths[slot]);
    }
    for (int round = 0; round < 2; round++) { /* large enough to go back to the system */
        char *large = hidden_calloc(1, 80 << 20);
        for (size_t i = 0; i < 80 << 20; i += i < 16384 || i > (80 << 20) - 16384 ? 1 : 1 << 12)
            assert(large[i] == 0 && (large[i] = 1));
        hidden_free(large);
    }
    assert(!hidden_malloc((size_t)1 << 60));
}

/* A timer may stop the rank anywhere, so the loop calls no function of ours: all of it is on the marked line. */
#define ENDLESS(name, ...)          \
    static void name(void) {        \
        MPI_Request request = 0;    \
        char *block = megabyte();   \
        while (CULPRIT && always) { \
            __VA_ARGS__;            \
        }                           \
        (void)request, (void)block; \
        meet();                     \
    }

ENDLESS(computes, value++)                                                  /* computes */
ENDLESS(sleeps, sleep(1))                                                   /* sleeps */
ENDLESS(allocates, hidden_memset(hidden_malloc(4000), 1, 4000))             /* allocates */
ENDLESS(prints_lines, printf("%9000d\n", 1))                                /* prints_lines */
ENDLESS(prints_one_line, fputs("no end to this line, ", stdout))            /* prints_one_line */
ENDLESS(writes, value = write(STDOUT_FILENO, block, 1000))                  /* writes */
ENDLESS(sends, MPI_Send(block, 1000, MPI_CHAR, 0, 0, WORLD))                /* sends */
ENDLESS(isends, MPI_Isend(block, 1 << 20, MPI_CHAR, 0, 0, WORLD, &request)) /* isends */
ENDLESS(receives, MPI_Irecv(NULL, 0, MPI_CHAR, 0, 0, WORLD, &request))      /* receives */
ENDLESS(duplicates, MPI_Comm_dup(MPI_COMM_SELF, &(MPI_Comm){0}))            /* duplicates */

static void errs_and_goes_on(void) {
    MPI_Request request;
    while (always)
        MPI_Irecv(megabyte(), 1, MPI_CHAR, 0, 0, WORLD, &request);
}

static void ping_pong(void) {
    while (always)
        MPI_Sendrecv(NULL, 0, MPI_INT, !rank, 0, NULL, 0, MPI_INT, !rank, 0, WORLD, MPI_STATUS_IGNORE); /* ping_pong */
}

static void barriers(void) {
    while (always)
        MPI_Barrier(WORLD); /* barriers */
}

static void keeps_many_requests(void) {
    enum { MANY = 1000000 };
    MPI_Request *requests = hidden_calloc(2 * (size_t)MANY, sizeof *requests);
    for (int i = 0; i < MANY; i++) {
        MPI_Irecv(NULL, 0, MPI_INT, !rank, 0, WORLD, &requests[i]);
        MPI_Isend(NULL, 0, MPI_INT, !rank, 0, WORLD, &requests[MANY + i]);
    }
    MPI_Waitall(2 * MANY, requests, MPI_STATUSES_IGNORE);
    for (value = 0; value < 100000000; value++) /* long enough to be looked at again */
        continue;
}

static void prints_much(void) {
    for (int i = 0; i < 20; i++)
        fwrite(megabyte(), 1, 1 << 20, stdout);
}

static void prints_in_many_orders(void) {
    MPI_Status status;
    if (rank > 0)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    for (int i = 1; rank == 0 && i < size; i++) {
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status);
        printf("%50000d", status.MPI_SOURCE);
    }
}

/* The arguments lie in mpiverse's own memory. */
static void sends_past_argument(void) {
    MPI_Sendrecv(arguments[0], 100, MPI_CHAR, 0, 0, megabyte(), 100, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void writes_a_file(void) {
    FILE *file = fopen("/dev/null", "w");
    for (long i = 0; i < 400000; i++)
        fwrite(megabyte(), 1, 8192, file);
    fclose(file);
}

int main(int argc, char **argv) {
    const char *abstainer = getenv("ABSTAINER");
    char host[32] = "";
    if (abstainer && gethostname(host, sizeof host) == 0 && strstr(host, abstainer))
        return 0;
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(recursion),
                                     SCENARIO(huge_frame),
                                     SCENARIO(double_free),
                                     SCENARIO(stack_free),
                                     SCENARIO(global_free),
                                     SCENARIO(inner_free),
                                     SCENARIO(overrun),
                                     SCENARIO(off_by_one),
                                     SCENARIO(underrun),
                                     SCENARIO(stale_write),
                                     SCENARIO(overrun_and_deadlock),
                                     SCENARIO(sound_heap),
                                     SCENARIO(computes),
                                     SCENARIO(sleeps),
                                     SCENARIO(allocates),
                                     SCENARIO(prints_lines),
                                     SCENARIO(prints_one_line),
                                     SCENARIO(writes),
                                     SCENARIO(sends),
                                     SCENARIO(isends),
                                     SCENARIO(receives),
                                     SCENARIO(duplicates),
                                     SCENARIO(errs_and_goes_on),
                                     SCENARIO(prints_in_many_orders),
                                     SCENARIO(sends_past_argument),
                                     SCENARIO(keeps_many_requests),
                                     SCENARIO(ping_pong),
                                     SCENARIO(barriers),
                                     SCENARIO(prints_much),
                                     SCENARIO(writes_a_file),
                                     {0}});
}
