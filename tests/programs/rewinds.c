/* rewinds SCENARIO: in some orders a rank leaves a trace that no later execution may find. */
#include "scenario.h"

#include <unistd.h>

static int global_trace, *old_block;

/* True on rank 0 in about one order in eleven. */
static int has_odd_order(void) {
    long order = 0;
    for (int i = 1, got; rank == 0 && i < size; i++) {
        MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        order = order * size + got;
    }
    if (rank != 0)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    MPI_Bcast(&order, 1, MPI_LONG, 0, WORLD);
    if (rank == 0)
        printf("%ld\n", order);
    return rank == 0 && order % 11 == 3;
}

static void in_memory(void) {
    old_block = calloc(1, sizeof *old_block);
    int is_odd = has_odd_order(), *new_block = malloc(8 * sizeof *new_block);
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): what a new block holds is the point */
    assert(global_trace == 0 && *old_block == 0 && ((volatile int *)new_block)[5] != 42);
    if (is_odd)
        global_trace = *old_block = ((volatile int *)new_block)[5] = 42;
}

__attribute__((noinline)) static void go_deep(int leaves_trace) {
    int frame[1 << 16];
    volatile int *far_end = frame;
    __asm__("" : "+r"(far_end));
    assert(*far_end != 42);
    if (leaves_trace)
        *far_end = 42;
}

static void deep_in_the_stack(void) {
    if (has_odd_order())
        go_deep(1);
}

static void in_a_file(void) {
    if (!has_odd_order())
        return;
    assert(access("trace", F_OK) != 0);
    fclose(fopen("trace", "w"));
}

int main(int argc, char **argv) {
    static const scenario list[] = {SCENARIO(in_memory), SCENARIO(deep_in_the_stack), SCENARIO(in_a_file), {0}};
    return run_scenario(argc, argv, list);
}
