/* Programs whose errors need a known number of deviations from the default schedule. */
#include "scenario.h"

enum { STEPS = 30, BAD_STEP = 4 };

static int value, done;
static MPI_Request request;

static int argument(void) {
    return atoi(arguments[0]);
}

static void exchange_with_neighbours(void) {
    MPI_Irecv(&value, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, WORLD);
}

static int count_misses(void) {
    int misses = 0;
    exchange_with_neighbours();
    for (MPI_Test(&request, &done, MPI_STATUS_IGNORE); !done; misses++)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return misses;
}

static int count_tries(void) {
    volatile int tries = 0;
    exchange_with_neighbours();
    do {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        tries++;
    } while (!done);
    return tries;
}

static void fails_at_try(void) {
    int tries = count_tries();
    assert(rank != 1 || tries != argument());
}

static void fails_at_try_in_one_step(void) {
    for (int step = 0; step < STEPS; step++) {
        int tries = count_tries();
        assert(rank != 1 || step != BAD_STEP || tries != argument());
    }
}

static void never_misses(void) {
    for (int step = 0; step < STEPS; step++)
        assert(count_misses() == 0);
}

/* Rank 0 hears from two ranks in each step, and fails if the second has come first in so many of the early ones. */
static void fails_after_upsets(void) {
    for (int step = 0, upsets = 0, first, second; step < STEPS; step++) {
        if (rank > 0) {
            MPI_Send(&rank, 1, MPI_INT, 0, step, WORLD);
            continue;
        }
        MPI_Recv(&first, 1, MPI_INT, MPI_ANY_SOURCE, step, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(&second, 1, MPI_INT, MPI_ANY_SOURCE, step, WORLD, MPI_STATUS_IGNORE);
        upsets += first > second;
        assert(upsets < argument());
    }
}

/* Rank 0 polls for two things, and counts on the first to be there long before the second. */
static void needs_a_late_request(void) {
    MPI_Request both[2];
    int values[2], has[2] = {0, 0};
    if (rank == 1) {
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
        for (int step = 0; step < STEPS; step++)
            MPI_Recv(&value, 1, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&rank, 1, MPI_INT, 0, 1, WORLD);
        return;
    }
    for (int i = 0; i < 2; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 1, i, WORLD, &both[i]);
    for (int sent = 0; !has[1];) {
        for (int i = 0; i < 2; i++)
            MPI_Test(&both[i], &has[i], MPI_STATUS_IGNORE);
        if (sent++ < STEPS)
            MPI_Ssend(&rank, 1, MPI_INT, 1, 2, WORLD);
    }
    assert(has[0]);
}

static void times_out(void) {
    exchange_with_neighbours();
    for (double start = MPI_Wtime(); !done;) {
        MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &done, MPI_STATUS_IGNORE);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        assert(MPI_Wtime() < start + 600);
    }
}

static void spins_on_sends(void) {
    MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, 0, WORLD, &request);
    while (!done)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
}

/* The higher a rank, the more rounds of polls pass before it sends. */
static void needs_late_senders_first(void) {
    enum { LAST_STEP = 12, FAULTY_STEP = 7, POLLS_APART = 12 };
    for (int step = 0; step < LAST_STEP; step++) {
        int order = 0, flag;
        for (int i = 0; i < rank * POLLS_APART; i++) {
            MPI_Iprobe(0, 1, WORLD, &flag, MPI_STATUS_IGNORE);
            MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        }
        if (rank != 0)
            MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
        for (int i = 1, got; rank == 0 && i < size; i++) {
            MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
            order = 10 * order + got;
        }
        assert(step != FAULTY_STEP || order != 321);
        MPI_Barrier(WORLD);
    }
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(fails_at_try),
                                     SCENARIO(fails_at_try_in_one_step),
                                     SCENARIO(never_misses),
                                     SCENARIO(needs_late_senders_first),
                                     SCENARIO(fails_after_upsets),
                                     SCENARIO(needs_a_late_request),
                                     SCENARIO(times_out),
                                     SCENARIO(spins_on_sends),
                                     {0}});
}
