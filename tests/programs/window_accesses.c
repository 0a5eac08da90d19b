/* Loads and stores in windows, for two ranks. test_accesses.py builds this with --check-accesses. */
#include "scenario.h"

enum { LENGTH = 1000 }; /* several of the checker's pages */

int memory[LENGTH], values[4], sink;
static MPI_Win window;

static void expose(int *base) {
    MPI_Win_create(base, sizeof memory, sizeof(int), MPI_INFO_NULL, WORLD, &window);
}

static void put(int count, int at) {
    MPI_Put(values, count, MPI_INT, !rank, at, count, MPI_INT, window); /* puts */
}

static void sum(int from, int to) {
    for (int i = from; i < to; i++)
        sink += memory[i]; /* loads */
}

/* The ranks run in turn, so the argument says whether the loop comes first, or the put. */
static void loop_meets_put(void) {
    int putter = atoi(arguments[0]);
    expose(memory);
    for (int round = 0; round < 30; round++) {
        MPI_Win_fence(0, window);
        if (rank == putter)
            put(1, 700);
        else
            sum(0, round < 29 ? 700 : 701);
    }
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

/* Only the first of many loops reaches the place, and nothing orders any of them before the put. */
static void old_loop_meets_put(void) {
    expose(memory);
    MPI_Win_lock_all(0, window);
    for (int round = 0; rank == 0 && round < 30; round++) {
        sum(0, round ? 100 : 101);
        MPI_Barrier(MPI_COMM_SELF);
    }
    if (rank == 1)
        put(1, 100);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void behaves(void) {
    expose(memory);
    for (int round = 0; round < 30; round++) {
        MPI_Win_fence(0, window);
        put(4, 700);
        sum(0, 700);
        sum(704, LENGTH);
        MPI_Win_fence(0, window);
        for (int i = 0; i < LENGTH; i++)
            memory[i]++;
    }
    MPI_Win_free(&window);
}

static int *share(void) {
    int *own, *first, unit;
    MPI_Aint bytes;
    MPI_Win_allocate_shared(sizeof values, sizeof(int), MPI_INFO_NULL, WORLD, &own, &window);
    MPI_Win_shared_query(window, 0, &bytes, &unit, &first);
    return first;
}

static void shares_unordered(void) {
    int *shared = share();
    shared[1 + rank] = 1;
    MPI_Win_fence(0, window);
    shared[0] = shared[2 - rank]; /* both store */
    MPI_Win_free(&window);
}

/* These two are right, but only the flag orders the data. */
static void polls_shared_flag(void) {
    int *shared = share();
    volatile int *flag = shared;
    if (rank == 0)
        *flag = 0;
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock_all(0, window);
    if (rank == 0) {
        shared[1] = 1;
        MPI_Win_sync(window);
        *flag = 1;
    }
    while (!*flag)
        MPI_Win_sync(window);
    sink = shared[1];
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void spins(void) {
    volatile int *flag = share();
    if (rank == atoi(arguments[0]))
        *flag = 1;
    while (*flag != 1)
        continue;
    MPI_Win_free(&window);
}

static void polls_for_put(void) {
    expose(memory);
    MPI_Win_lock_all(0, window);
    values[0] = 1;
    put(4, 1);
    MPI_Win_flush_all(window);
    put(1, 0);
    MPI_Win_flush_all(window);
    do
        MPI_Win_sync(window);
    while (!memory[0]);
    sum(1, 5);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void exposes_short_block(void) {
    int *block = calloc(8, sizeof *block);
    expose(block + 4);
    MPI_Win_fence(0, window);
    put(4, atoi(arguments[0]));
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    free(block);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(loop_meets_put),
                                     SCENARIO(old_loop_meets_put),
                                     SCENARIO(behaves),
                                     SCENARIO(shares_unordered),
                                     SCENARIO(polls_shared_flag),
                                     SCENARIO(spins),
                                     SCENARIO(polls_for_put),
                                     SCENARIO(exposes_short_block),
                                     {0}});
}
