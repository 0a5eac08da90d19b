/* Correct programs that ask much of the allocator, the kernel or the bounds. */
#include "scenario.h"

#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

/* The optimiser would drop what is written just before a free. */
static void *(*volatile fill)(void *, int, size_t) = memset;

typedef struct node {
    struct node *next;
    size_t bytes;
} node;

static node *add_nodes(node *list, size_t bytes, size_t total) {
    for (size_t made = 0; made < total; made += bytes) {
        node *added = calloc(1, bytes);
        assert(added && !added->next && !added->bytes && ((char *)added)[bytes - 1] == 0);
        fill(added, 7, bytes);
        *added = (node){list, bytes};
        list = added;
    }
    return list;
}

/* One in `period` goes on to `kept`. */
static node *free_nodes(node *list, node *kept, long period) {
    for (long i = 1; list; i++) {
        node *first = list;
        list = list->next;
        assert(((char *)first)[first->bytes - 1] == 7);
        if (period && i % period == 0) {
            first->next = kept;
            kept = first;
        } else {
            free(first);
        }
    }
    return kept;
}

static void phases(void) {
    node *kept = NULL;
    for (size_t bytes = 200; bytes < 100000; bytes += bytes / 3)
        kept = free_nodes(add_nodes(NULL, bytes, 48 * MIB), kept, 500);
    free_nodes(kept, NULL, 0);
}

static void takes_turns(void) {
    free_nodes(add_nodes(NULL, 1000, 16 * MIB), NULL, 0);
    MPI_Barrier(WORLD);
}

static void scratch(void) {
    for (int step = 0; step < 20; step++) {
        free(fill(malloc(2 * MIB), 1, 2 * MIB));
        MPI_Barrier(WORLD);
    }
}

static void grows(void) {
    enum { STEP = 4000 };
    char *buffer = NULL;
    size_t bytes = 0;
    for (; bytes < 330 * MIB; bytes += STEP) {
        buffer = realloc(buffer, bytes + STEP); /* NOLINT(bugprone-suspicious-realloc-usage) */
        fill(buffer + bytes, (char)(bytes / STEP), STEP);
    }
    for (size_t at = 0; at < bytes; at += STEP / 2)
        assert(buffer[at] == (char)(at / STEP));
    free(buffer);
}

static void sparse(void) {
    char *table = calloc(1024, MIB);
    table[5] = table[700 * MIB] = 1;
    void *volatile neighbour = malloc(MIB); /* so that the table must move */
    char *larger = realloc(table, 2048 * MIB);
    assert(larger[5] == 1 && larger[6] == 0 && larger[700 * MIB] == 1 && larger[1024 * MIB - 1] == 0);
    free(larger);
    free(neighbour);
}

static void shrinks(void) {
    static char *lines[20000];
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        lines[i] = realloc(fill(malloc(32768), 'x', 32768), 20);
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        assert(lines[i][19] == 'x');
        free(lines[i]);
    }
}

static void aligns(void) {
    for (size_t alignment = 32; alignment <= 1024 * MIB; alignment *= 2) {
        char *block = aligned_alloc(alignment, 100);
        assert(block && (size_t)block % alignment == 0);
        free(fill(block, 1, malloc_usable_size(block)));
    }
}

/* Seeded. Each block holds one byte all over, and each round favours other sizes. */
static void churns(void) {
    enum { SLOTS = 600 };
    static struct {
        unsigned char *start;
        size_t bytes;
    } blocks[SLOTS];
    srandom(rank);
    for (int round = 0; round < 12; round++) {
        for (int slot = 0; slot < SLOTS; slot++) {
            size_t bytes = 1 + (size_t)random() % ((size_t)300000 >> round % 3 * 4), kept = blocks[slot].bytes;
            unsigned char *old = blocks[slot].start, expected = old ? (unsigned char)(slot | 1) : 0;
            unsigned char *block = old ? realloc(old, bytes) : calloc(1, bytes);
            kept = old && kept < bytes ? kept : bytes;
            assert(block[0] == expected && memcmp(block, block + 1, kept - 1) == 0);
            blocks[slot].start = fill(block, slot | 1, blocks[slot].bytes = bytes);
        }
        for (int slot = 0; slot < SLOTS; slot++) {
            if (random() % 4 != 0) {
                free(blocks[slot].start);
                blocks[slot].start = NULL;
            }
        }
        MPI_Barrier(WORLD);
    }
}

static void asks_too_much(void) {
    void *volatile block = malloc((size_t)sysconf(_SC_PHYS_PAGES) * 4096 * 5);
    SAY("%s", block ? "given" : "refused");
    free(block);
}

static void compute(long steps) {
    for (volatile long i = 0; i < steps; i++)
        continue;
}

/* As test frameworks do, to survive an overflow. */
static void borrows_signal_stack(void) {
    enum { BYTES = 65536 };
    stack_t own = {.ss_sp = malloc(BYTES), .ss_size = BYTES}, old;
    assert(sigaltstack(&own, &old) == 0);
    MPI_Barrier(WORLD);
    assert(sigaltstack(&old, NULL) == 0);
    free(own.ss_sp);
    char *data = fill(malloc(BYTES), 1, BYTES);
    MPI_Barrier(WORLD);
    compute(100000000);
    for (int i = 0; i < BYTES; i++)
        assert(data[i] == 1);
    free(data);
}

static void waits_in_the_kernel(void) {
    int ends[2], events = epoll_create1(0);
    assert(pipe(ends) == 0);
    for (int i = 0; i < 300; i++) {
        compute(500000);
        assert(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 1) == 0);
        assert(epoll_wait(events, &(struct epoll_event){0}, 1, 1) == 0);
    }
}

static void writes_checkpoints(void) {
    static char state[256 << 10];
    for (int step = 0; step < 200; step++) {
        compute(2000000);
        FILE *file = fopen("checkpoint", "w");
        assert(file && fwrite(state, sizeof state, 1, file) == 1 && fclose(file) == 0);
    }
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(phases),
                                     SCENARIO(takes_turns),
                                     SCENARIO(scratch),
                                     SCENARIO(grows),
                                     SCENARIO(sparse),
                                     SCENARIO(shrinks),
                                     SCENARIO(aligns),
                                     SCENARIO(churns),
                                     SCENARIO(asks_too_much),
                                     SCENARIO(borrows_signal_stack),
                                     SCENARIO(waits_in_the_kernel),
                                     SCENARIO(writes_checkpoints),
                                     {0}});
}
