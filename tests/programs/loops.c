/* Loops that poll for long, or watch memory. Some end, and some never do. */
#include "scenario.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum { LARGE = 40 << 20, LAPS = 150000, REQUESTS = 3 };

static int found, value;
static long count;
static MPI_Request requests[REQUESTS];
static MPI_Win window = MPI_WIN_NULL;

static int word_is(const char *word) {
    return strcmp(arguments[0], word) == 0;
}

static void probe(void) {
    MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
}

static void *share(void) {
    MPI_Aint bytes;
    int unit;
    long *cells;
    MPI_Win_allocate_shared(rank == 0 ? 2 * sizeof *cells : 0, 1, MPI_INFO_NULL, WORLD, &cells, &window);
    MPI_Win_shared_query(window, 0, &bytes, &unit, &cells);
    if (rank == 0)
        cells[0] = cells[1] = 0;
    MPI_Barrier(WORLD);
    return cells;
}

/* It leaves nothing of the count in a register or on the stack. */
__attribute__((noinline)) static int counts_on(volatile long *counter) {
    return ++*counter < LAPS;
}

static void counts_in(void) {
    long *block = word_is("heap") ? calloc(1, LARGE) : NULL, *place = word_is("window") ? share() : block;
    if (word_is("break"))
        place = sbrk(2 * sizeof *place);
    if (!place) {
        int flags = (word_is("shared_mapping") ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS;
        place = mmap(NULL, word_is("grown_mapping") ? 4096 : LARGE, PROT_NONE, flags, -1, 0);
        mprotect(place, 4096, PROT_READ | PROT_WRITE);
        place = word_is("grown_mapping") ? mremap(place, 4096, LARGE, MREMAP_MAYMOVE) : place;
    }
    while (rank == 1 && counts_on(place + 1))
        probe();
    MPI_Barrier(WORLD);
    if (word_is("window"))
        MPI_Win_free(&window);
    free(block);
}

static void counts_in_a_segment(void) {
    int id = shmget(IPC_PRIVATE, sizeof(long), 0600);
    long *place = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    while (counts_on(place))
        probe();
    shmdt(place);
}

static void searches(void) {
    for (long left = strtol(arguments[0], NULL, 10); rank == 0 && left != 0; left--)
        probe();
    MPI_Barrier(WORLD);
}

/* Only the tests of a null request, which do not miss, bring it to its end. */
static void counts_successes(void) {
    MPI_Request none = MPI_REQUEST_NULL;
    for (int done = 0; count < LAPS; count += done) {
        probe();
        MPI_Test(&none, &done, MPI_STATUS_IGNORE);
    }
}

/* The poll that can succeed is made only now and then. */
static void looks_rarely(void) {
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 1, WORLD);
    for (int has_come = rank; !has_come; probe())
        if (++count % 50 == 0 && (count = 0) == 0)
            MPI_Iprobe(1, 1, WORLD, &has_come, MPI_STATUS_IGNORE);
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 1, WORLD, MPI_STATUS_IGNORE);
}

static void idle(void) {
    if (word_is("probes"))
        probe();
    else if (word_is("sleeps") || word_is("naps"))
        usleep(word_is("sleeps") ? 10 : 0);
    else if (word_is("reads_clock"))
        MPI_Wtime();
    else if (word_is("yields"))
        sched_yield();
    else if (word_is("flushes"))
        MPI_Win_flush_all(window);
    else
        MPI_Win_sync(window);
}

static void await(const atomic_long *flag, long wanted) {
    if (word_is("spins"))
        while (*flag != wanted)
            count++;
    while (*flag != wanted)
        idle();
}

/* The ranks hand a flag to and fro, the last of them after a long search. */
static void takes_turns(void) {
    atomic_long *flag = share();
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    for (long turn = rank; turn < 3L * size; turn += size) {
        await(flag, turn);
        for (int i = 0; i < 3000 && turn == size - 1; i++)
            probe();
        *flag = turn + 1;
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void races_afterwards(void) {
    int first = 0;
    takes_turns();
    if (rank > 0) {
        MPI_Send(&value, 0, MPI_INT, 0, 1, WORLD);
        return;
    }
    for (int i = 0; i < 2; i++)
        MPI_Irecv(&value, 0, MPI_INT, 1 + i, 1, WORLD, &requests[i]);
    MPI_Waitany(2, requests, &first, MPI_STATUS_IGNORE);
    assert(first == 0);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

static void awaits_in_vain(void) {
    atomic_long *flag = share();
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    await(flag, rank);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void counts_in_vain(void) {
    int index, is_round = word_is("round"), is_any = word_is("any"), is_talking = word_is("talking");
    double waited = 0;
    for (int i = 0; i < REQUESTS; i++)
        MPI_Irecv(&index, 0, MPI_INT, 1 - rank, i, WORLD, &requests[i]);
    while (!found) {
        count++;
        for (int i = 0; is_round && i < REQUESTS; i++)
            MPI_Test(&requests[i], &found, MPI_STATUS_IGNORE);
        if (is_any)
            MPI_Testany(REQUESTS, requests, &index, &found, MPI_STATUS_IGNORE);
        if (is_talking)
            MPI_Testall(REQUESTS, requests, &found, MPI_STATUSES_IGNORE);
        if (is_talking && count % 1000 == 0)
            printf("%ld polls, %g s\n", count, waited += MPI_Wtime());
    }
}

static void works_then_spins(void) {
    long *left = calloc(1, LARGE);
    while (counts_on(left))
        probe();
    while (!found) {
        free(strdup(arguments[-1]));
        probe();
    }
    free(left);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(counts_in),
                                     SCENARIO(counts_in_a_segment),
                                     SCENARIO(searches),
                                     SCENARIO(counts_successes),
                                     SCENARIO(looks_rarely),
                                     SCENARIO(takes_turns),
                                     SCENARIO(races_afterwards),
                                     SCENARIO(awaits_in_vain),
                                     SCENARIO(counts_in_vain),
                                     SCENARIO(works_then_spins),
                                     {0}});
}
