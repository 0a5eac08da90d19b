/* Loads and stores of windows, on two ranks. The arguments are a scenario, where the window lies, and the rank that is
 * the origin or the writer; so each race is met from both sides. A fourth argument mends the scenario. */
#include <assert.h>
#include <mpi.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCENARIO __attribute__((noinline)) static void

enum { CELLS = 64, DATA = 8, FLAG = 9, LONG = 3000000 };

static int is_origin, origin, target, is_mended, seven = 7, *cells;
static volatile int sink;
static MPI_Win window;

static void put(int cell) {
    if (is_origin)
        MPI_Put(&seven, 1, MPI_INT, target, cell, 1, MPI_INT, window); /* puts */
    sink = 0;
}

static void fence_if_mended(void) {
    if (is_mended)
        MPI_Win_fence(0, window);
}

static void barrier(void) {
    MPI_Barrier(MPI_COMM_WORLD);
}

static void synchronise(void) {
    MPI_Win_sync(window);
    barrier();
    MPI_Win_sync(window);
}

SCENARIO prints(void) {
    MPI_Win_fence(0, window);
    put(DATA);
    barrier();
    fence_if_mended();
    if (!is_origin)
        printf("%d\n", cells[DATA]); /* prints */
    MPI_Win_fence(0, window);
}

SCENARIO stores_the_same(void) {
    int found;
    MPI_Win_fence(0, window);
    if (is_origin)
        MPI_Get(&found, 1, MPI_INT, target, DATA, 1, MPI_INT, window); /* stores_the_same */
    else
        cells[DATA + is_mended] = 0; /* stores_the_same */
    MPI_Win_fence(0, window);
}

SCENARIO copies(void) {
    static int copy[CELLS];
    MPI_Win_fence(0, window);
    put(DATA);
    if (!is_origin)
        memcpy(copy, cells, (size_t)(DATA + !is_mended) * sizeof *cells); /* copies */
    MPI_Win_fence(0, window);
    sink = copy[sink];
}

SCENARIO sums_before_wait(void) {
    MPI_Group world, peer;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, is_origin ? &target : &origin, &peer);
    if (is_origin) {
        MPI_Win_start(peer, 0, window);
        put(DATA);
        MPI_Win_complete(window);
    } else {
        int sum = 0;
        MPI_Win_post(peer, 0, window);
        if (is_mended)
            MPI_Win_wait(window);
        for (int i = 0; i < CELLS; i++)
            sum += cells[i]; /* sums_before_wait */
        sink = sum;
        if (!is_mended)
            MPI_Win_wait(window);
    }
    MPI_Group_free(&peer);
    MPI_Group_free(&world);
}

SCENARIO checks_before_flush(void) {
    MPI_Win_lock_all(0, window);
    put(DATA);
    (is_mended ? MPI_Win_flush : MPI_Win_flush_local)(target, window);
    barrier();
    for (int i = 0; i < CELLS && !is_origin; i++)
        if (cells[i] > seven) /* checks_before_flush */
            puts("too large");
    MPI_Win_unlock_all(window);
}

/* An optimiser loads both elements of each pair. */
SCENARIO reads_every_other(void) {
    static int evens[CELLS / 2];
    MPI_Win_fence(0, window);
    put(DATA + 1);
    if (!is_origin)
        for (size_t i = 0; i < CELLS / 2; i++)
            evens[i] = cells[2 * i] + 1;
    MPI_Win_fence(0, window);
    sink = evens[sink];
}

/* The C library reads past the end of the text. */
SCENARIO prints_text(void) {
    MPI_Win_fence(0, window);
    put(DATA);
    if (!is_origin) {
        snprintf((char *)&cells[DATA - 1], sizeof(int), "%d", seven);
        printf("%s, ", (char *)&cells[DATA - 1]);
    }
    MPI_Win_fence(0, window);
}

SCENARIO reads_result_early(void) {
    int found = 0;
    MPI_Win_fence(0, window);
    MPI_Get(&found, 1, MPI_INT, target, DATA, 1, MPI_INT, window); /* reads_result_early */
    fence_if_mended();
    sink = found; /* reads_result_early */
    MPI_Win_fence(0, window);
}

__attribute__((noinline)) static int flag_now(void) {
    MPI_Win_sync(window);
    return cells[FLAG];
}

SCENARIO polls_for_put(void) {
    MPI_Win_lock_all(0, window);
    put(DATA);
    if (is_mended)
        MPI_Win_flush(target, window);
    put(FLAG);
    while (!is_origin && !flag_now())
        continue;
    if (!is_origin)
        sink = cells[DATA]; /* polls_for_put */
    MPI_Win_unlock_all(window);
}

SCENARIO polls_by_get(void) {
    int found = 0;
    MPI_Win_lock_all(0, window);
    if (!is_origin) {
        cells[FLAG] = 1; /* polls_by_get */
        MPI_Win_sync(window);
    }
    for (volatile int tries = is_mended ? 3 : 1; is_origin && !found && tries > 0; tries--) {
        MPI_Get(&found, 1, MPI_INT, target, FLAG, 1, MPI_INT, window); /* polls_by_get */
        MPI_Win_flush(target, window);
    }
    MPI_Win_unlock_all(window);
}

SCENARIO resets_after_fetch(void) {
    int found = 0;
    MPI_Win_lock_all(0, window);
    if (is_origin)
        MPI_Accumulate(&seven, 1, MPI_INT, target, FLAG, 1, MPI_INT, MPI_REPLACE, window);
    while (!is_origin && !found) {
        MPI_Fetch_and_op(NULL, &found, MPI_INT, target, FLAG, MPI_NO_OP, window);
        MPI_Win_flush(target, window);
    }
    for (int i = 0; !is_origin && i < 2; i++) {
        cells[FLAG] = 0;
        MPI_Win_sync(window);
    }
    MPI_Win_unlock_all(window);
}

/* The rest are for a shared window. */

SCENARIO shares(void) {
    MPI_Win_fence(0, window);
    if (is_origin)
        cells[DATA] = seven; /* shares */
    fence_if_mended();
    if (!is_origin)
        sink = cells[DATA]; /* shares */
    MPI_Win_fence(0, window);
}

static void pass_with_syncs(int before, int after) {
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    for (int round = 0; round < 2; round++) {
        if (is_origin)
            cells[DATA] = round; /* passes */
        if (before)
            MPI_Win_sync(window);
        barrier();
        if (after)
            MPI_Win_sync(window);
        if (!is_origin)
            sink = cells[DATA]; /* passes */
        barrier();
    }
    MPI_Win_unlock_all(window);
}

SCENARIO writer_omits_sync(void) {
    pass_with_syncs(is_mended, 1);
}

SCENARIO reader_omits_sync(void) {
    pass_with_syncs(1, is_mended);
}

SCENARIO counts_under_lock(void) {
    MPI_Win_lock(is_mended ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, 0, window);
    cells[DATA]++; /* counts_under_lock */
    MPI_Win_unlock(target, window);
}

SCENARIO spins(void) {
    atomic_int *flag = (atomic_int *)&cells[FLAG];
    if (is_origin) {
        cells[DATA + 2 * !is_mended] = seven;
        atomic_store_explicit(flag, 1, memory_order_release);
        cells[DATA + 2 * is_mended] = seven; /* spins */
    } else {
        while (!atomic_load_explicit(flag, memory_order_acquire))
            continue;
        sink = cells[DATA]; /* spins */
    }
}

SCENARIO takes_turns(void) {
    volatile int *turn = &cells[FLAG];
    for (int round = 0; round < 3; round++) {
        while (*turn != 2 * round + !is_origin)
            sched_yield();
        cells[DATA]++;
        atomic_thread_fence(memory_order_release);
        *turn = 2 * round + !is_origin + 1;
    }
}

/* In the second round the reader answers before it has read. */
SCENARIO hands_over(void) {
    atomic_int *sent = (atomic_int *)&cells[FLAG], *taken = (atomic_int *)cells;
    for (volatile int round = 1; round <= 3; round++) {
        if (is_origin) {
            cells[DATA] = round; /* hands_over */
            atomic_store(sent, round);
        }
        while (atomic_load(is_origin ? taken : sent) < round)
            sched_yield();
        if (is_origin)
            continue;
        bool is_early = round == 2 && !is_mended;
        if (is_early)
            atomic_store(taken, round);
        sink = cells[DATA]; /* hands_over */
        if (!is_early)
            atomic_store(taken, round);
    }
}

SCENARIO counts_atomically(void) {
    atomic_int *lock = (atomic_int *)&cells[FLAG], *count = (atomic_int *)cells;
    atomic_fetch_add(count, 1);
    sink = atomic_load(count);
    while (atomic_exchange(lock, 1))
        sched_yield();
    cells[DATA]++;
    atomic_store_explicit(lock, 0, memory_order_release);
    MPI_Win_lock_all(0, window);
    synchronise();
    assert(*count == 2 && cells[DATA] == 2);
    MPI_Win_unlock_all(window);
}

SCENARIO peeks_atomically(void) {
    atomic_int *flag = (atomic_int *)&cells[FLAG];
    if (is_origin) {
        cells[DATA] = seven;
        atomic_store_explicit(flag, 1, memory_order_release);
    } else if (atomic_load_explicit(flag, memory_order_acquire)) {
        sink = cells[DATA];
    }
}

/* The flag is set when the writer is no longer watched. */
SCENARIO signals_after_long(void) {
    if (is_origin) {
        cells[DATA] = seven;
        for (int i = 0; i < LONG; i++)
            cells[i % DATA] = i;
        atomic_store((atomic_int *)&cells[FLAG], 1);
    } else {
        while (!atomic_load((atomic_int *)&cells[FLAG]))
            sched_yield();
        sink = cells[DATA];
    }
}

SCENARIO crashes(void) {
    volatile int *volatile nowhere = NULL;
    if (is_origin)
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference)
        *nowhere = cells[DATA] + seven; /* crashes */
}

static void make_window(const char *place, int *on_stack) {
    static int among_globals[CELLS];
    MPI_Aint bytes = CELLS * sizeof(int);
    int unit;
    if (strcmp(place, "shared") == 0) {
        MPI_Win_allocate_shared(bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &window);
        memset(cells, 0, (size_t)bytes);
        MPI_Win_shared_query(window, target, &bytes, &unit, &cells);
    } else if (strcmp(place, "allocated") == 0) {
        MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &window);
        memset(cells, 0, (size_t)bytes);
    } else {
        cells = strcmp(place, "stack") == 0 ? on_stack : among_globals;
        MPI_Win_create(cells, bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    }
    MPI_Win_lock_all(0, window);
    synchronise();
    MPI_Win_unlock_all(window);
    barrier();
}

#define ROW(name) \
    { #name, name }

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {ROW(prints),
                 ROW(stores_the_same),
                 ROW(copies),
                 ROW(sums_before_wait),
                 ROW(checks_before_flush),
                 ROW(reads_every_other),
                 ROW(prints_text),
                 ROW(reads_result_early),
                 ROW(polls_for_put),
                 ROW(polls_by_get),
                 ROW(resets_after_fetch),
                 ROW(shares),
                 ROW(writer_omits_sync),
                 ROW(reader_omits_sync),
                 ROW(counts_under_lock),
                 ROW(spins),
                 ROW(takes_turns),
                 ROW(hands_over),
                 ROW(counts_atomically),
                 ROW(peeks_atomically),
                 ROW(signals_after_long),
                 ROW(crashes)};

int main(int argc, char **argv) {
    int rank, on_stack[CELLS] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    origin = argv[3][0] == '1';
    target = !origin;
    is_origin = rank == origin;
    is_mended = argc > 4;
    make_window(argv[2], on_stack);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    MPI_Win_free(&window);
    return MPI_Finalize();
}
