/* Memory that was never set. The first scenarios check which bytes it holds, and the rest use them. */
#include "tests/programs/race.h"

#include <malloc.h>
#include <stdbool.h>
#include <sys/resource.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static void *hidden(const void *pointer) {
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return (void *)pointer;
}

static void *new_block(size_t bytes) {
    static void *volatile latest;
    latest = malloc(bytes);
    return hidden(latest);
}

/* At both ends, and at 62 places between. A look of the program's own would be replayed with zeroes. */
static void expect(const void *start, size_t bytes, int byte) {
    const unsigned char *each = hidden(start);
    void *(*const volatile find)(const void *, int, size_t) = memchr;
    for (size_t i = 0; i < 64; i++)
        assert(find(each + (bytes - 1) * i / 63, byte, 1));
}

static void expect_unset(const void *start, size_t bytes) {
    expect(start, bytes, rank % 2 ? 0x6b : 0xeb);
}

static void use_and_free(void *block, size_t bytes) {
    memset(block, 1, bytes < 2 * MIB ? bytes : 2 * MIB);
    free(hidden(block));
}

/* The second execution finds what the first has left. */
static void blocks(void) {
    static const size_t sizes[] = {1, 100, 20 * KIB, 300 * KIB, 20 * MIB, 50, 200 * KIB, 90 * MIB};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (int round = 0; round < 4; round++) {
            bool zeroed = (round + i) % 2;
            char *block = zeroed ? calloc(1, sizes[i]) : malloc(sizes[i]);
            zeroed ? expect(block, sizes[i], 0) : expect_unset(block, sizes[i]);
            use_and_free(block, sizes[i]);
        }
    }
    char *aligned = aligned_alloc(256, 1024);
    expect_unset(aligned, 1024);
    use_and_free(aligned, 1024);
    race();
}

static void growth(void) {
    char *block = calloc(1, 40);
    for (size_t more = 256; more < 100 * MIB; more += more / 2) {
        size_t usable = malloc_usable_size(block);
        block = realloc(block, more + 64); // NOLINT(bugprone-suspicious-realloc-usage)
        expect(block, 40, 0);
        expect_unset(block + usable, more + 64 - usable);
    }
    free(block);
    race();
}

static void freed(void) {
    char *block = calloc(1, 200), *stale = hidden(block);
    free(block);
    expect_unset(stale, 200);
}

static void from_mpi(void) {
    char *base;
    MPI_Win window;
    MPI_Alloc_mem(100, MPI_INFO_NULL, &base);
    expect_unset(base, 100);
    MPI_Free_mem(base);
    MPI_Win_allocate(100, 1, MPI_INFO_NULL, WORLD, &base, &window);
    expect_unset(base, 100);
    MPI_Win_free(&window);
    MPI_Win_allocate_shared(100, 1, MPI_INFO_NULL, WORLD, &base, &window);
    expect_unset(base, 100);
    MPI_Win_free(&window);
}

__attribute__((noinline)) static void use_frame(size_t bytes, size_t looked_at) {
    char frame[bytes];
    expect_unset(hidden(frame), looked_at);
    memset(frame, 1, bytes);
    hidden(frame);
}

static void stack(void) {
    for (int round = 0; round < 2; round++) {
        MPI_Barrier(WORLD);
        use_frame(2 * KIB, 2 * KIB);
        MPI_Comm_rank(WORLD, &rank);
        use_frame(256, 256);
        MPI_Wtime();
        use_frame(256, 256);
    }
    use_frame(3 * MIB, 3 * MIB - 64 * KIB);
    race();
}

static void huge(void) {
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    char *block = malloc(2048 * MIB);
    expect_unset(block, MIB);
    expect_unset(block + 200 * MIB, MIB);
    free(block);
    getrusage(RUSAGE_SELF, &after);
    assert(after.ru_minflt - before.ru_minflt < 1000);
}

static void reduce_and_check(double own, MPI_Op op, double expected) {
    double all;
    MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, op, WORLD); /* reduction */
    if (all - expected > 1e-9 || expected - all > 1e-9)
        exit(1);
}

__attribute__((noinline)) static void add_up(void) {
    double own;
    __asm__ volatile("" : "=m"(own));
    reduce_and_check(own + 1, MPI_SUM, size);
}

static void sum(void) {
    MPI_Barrier(WORLD);
    add_up();
}

static void maximum(void) {
    double *most = new_block(sizeof *most);
    reduce_and_check(rank > *most ? rank : *most, MPI_MAX, size - 1);
}

static void pointer(void) {
    int **row = new_block(sizeof *row);
    (*row)[3] = 1; /* pointer */
}

static void pointer_freed(void) {
    int **row = new_block(sizeof *row);
    free(*row);
}

static void request(void) {
    MPI_Wait(new_block(sizeof(MPI_Request)), MPI_STATUS_IGNORE);
}

static void count(void) {
    int *items = new_block(sizeof *items);
    if (rank == 0)
        MPI_Send(&rank, *items + 2, MPI_INT, 1, 0, WORLD);
}

static void other_error(void) {
    assert(rank != 1);
}

static void ignored(void) {
    double *pair = new_block(2 * sizeof *pair), all[2];
    pair[0] = 1;
    MPI_Allreduce(pair, all, 2, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Bcast(pair, 2 * sizeof *pair, MPI_BYTE, 0, WORLD);
    assert(all[0] == size);
    free(pair);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(blocks),
                                     SCENARIO(growth),
                                     SCENARIO(freed),
                                     SCENARIO(from_mpi),
                                     SCENARIO(stack),
                                     SCENARIO(huge),
                                     SCENARIO(sum),
                                     SCENARIO(maximum),
                                     SCENARIO(pointer),
                                     SCENARIO(pointer_freed),
                                     SCENARIO(request),
                                     SCENARIO(count),
                                     SCENARIO(other_error),
                                     SCENARIO(ignored),
                                     {0}});
}
