/* One-sided communication: programs that are right, and one for each kind of mistake. */
#include "scenario.h"

enum { CELLS = 8 };

static int cells[CELLS];
static MPI_Win win;

static void open_window(void) {
    memset(cells, 0, sizeof cells);
    MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, WORLD, &win);
}

static void put(const int *value, int target, int cell) {
    MPI_Put(value, 1, MPI_INT, target, cell, 1, MPI_INT, win);
}

static void get(int *value, int target, int cell) {
    MPI_Get(value, 1, MPI_INT, target, cell, 1, MPI_INT, win);
}

static int fetch_and(MPI_Op op, int operand, int cell) {
    int found;
    MPI_Fetch_and_op(&operand, &found, MPI_INT, 0, cell, op, win);
    MPI_Win_flush(0, win);
    return found;
}

static int next_rank(void) {
    return (rank + 1) % size;
}

static void fences(void) {
    int pair[2] = {rank, 10 * rank}, one = 1, seen;
    MPI_Datatype apart;
    MPI_Type_vector(2, 1, 2, MPI_INT, &apart);
    MPI_Type_commit(&apart);
    open_window();
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Put(pair, 2, MPI_INT, next_rank(), 0, 1, apart, win);
    MPI_Type_free(&apart);
    MPI_Accumulate(&one, 1, MPI_INT, 0, 1, 1, MPI_INT, MPI_SUM, win);
    put(&one, MPI_PROC_NULL, 0);
    MPI_Win_fence(0, win);
    get(&seen, 0, 1);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    SAY("fences %d %d %d", cells[0], cells[2], seen);
    MPI_Win_free(&win);
}

static MPI_Group group_of(int member) {
    MPI_Group all, one;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &member, &one);
    MPI_Group_free(&all);
    return one;
}

static void pairs(void) {
    open_window();
    MPI_Group origin = group_of((rank + size - 1) % size), target = group_of(next_rank());
    for (int round = 0, flag = 0; round < 2; round++) {
        int value = rank + 100 * round;
        MPI_Win_post(origin, 0, win);
        MPI_Win_start(target, 0, win);
        put(&value, next_rank(), 0);
        MPI_Win_complete(win);
        while (round == 1 && !flag)
            MPI_Win_test(win, &flag);
        if (round == 0)
            MPI_Win_wait(win);
        SAY("pairs %d", cells[0]);
    }
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
    MPI_Win_free(&win);
}

static void dynamic(void) {
    int mine = 7 * rank, seen;
    MPI_Aint addresses[CELLS], address;
    MPI_Request request;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, &mine, sizeof mine);
    MPI_Get_address(&mine, &address);
    MPI_Allgather(&address, 1, MPI_AINT, addresses, 1, MPI_AINT, WORLD);
    MPI_Win_lock_all(0, win);
    MPI_Rget(&seen, 1, MPI_INT, next_rank(), addresses[next_rank()], 1, MPI_INT, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    SAY("dynamic %d", seen);
    MPI_Win_unlock_all(win);
    MPI_Barrier(WORLD);
    MPI_Win_detach(win, &mine);
    MPI_Win_free(&win);
}

/* Each rank waits for the one before it. */
static void shared(void) {
    volatile int *mine, *first;
    MPI_Aint bytes;
    int unit;
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, (void *)&mine, &win);
    MPI_Win_shared_query(win, size - 1, &bytes, &unit, (void *)&first);
    assert(bytes == sizeof(int) && mine == first - (size - 1 - rank));
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    *mine = 0;
    MPI_Win_sync(win);
    MPI_Barrier(WORLD);
    while (rank < size - 1 && !mine[1])
        MPI_Win_sync(win);
    *mine = rank < size - 1 ? mine[1] + 1 : 1;
    MPI_Win_sync(win);
    SAY("shared %d", *mine);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

/* Both ranks receive into the part of the rank that the argument names. */
static void races_in_shared(void) {
    int *mine, *contested, unit;
    MPI_Aint bytes;
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, (void *)&mine, &win);
    MPI_Win_shared_query(win, arguments[0][0] - '0', &bytes, &unit, (void *)&contested);
    MPI_Sendrecv(&rank, 1, MPI_INT, rank, 0, contested, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_free(&win);
}

static int add_one(void) {
    int seen, sum;
    get(&seen, 0, 0);
    MPI_Win_flush(0, win);
    sum = seen + 1;
    put(&sum, 0, 0);
    MPI_Win_flush(0, win);
    return seen;
}

static void count_under(int lock_type) {
    open_window();
    MPI_Win_lock(lock_type, 0, 0, win);
    SAY("saw %d", add_one());
    MPI_Win_unlock(0, win);
    MPI_Win_free(&win);
    assert(rank > 0 || cells[0] == size);
}

static void exclusive_counter(void) {
    count_under(MPI_LOCK_EXCLUSIVE);
}

static void shared_counter(void) {
    count_under(MPI_LOCK_SHARED);
}

static int draw_ticket(void) {
    open_window();
    MPI_Win_lock_all(0, win);
    int ticket = fetch_and(MPI_SUM, 1, 0);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    return ticket;
}

static void tickets(void) {
    SAY("ticket %d", draw_ticket());
}

static void expects_first_ticket(void) {
    int ticket = draw_ticket();
    assert(rank != size - 1 || ticket != 0);
}

static void acquire(void) {
    for (int free_value = 0, taken = 1, found = 1; found;) {
        MPI_Compare_and_swap(&taken, &free_value, &found, MPI_INT, 0, 1, win);
        MPI_Win_flush(0, win);
    }
}

static void spin_lock(void) {
    open_window();
    MPI_Win_lock_all(0, win);
    acquire();
    SAY("saw %d", add_one());
    if (!arguments[0])
        fetch_and(MPI_REPLACE, 0, 1);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

/* Rank 0 changes the cell by plain stores: between two fetches of its own, and while rank 1 watches it. */
static void stores_between_fetches(void) {
    open_window();
    MPI_Win_lock_all(0, win);
    for (int value = 1; rank == 0 && value < 4; value++) {
        cells[1] = value;
        MPI_Win_sync(win);
        assert(fetch_and(MPI_NO_OP, 0, 1) == value);
    }
    if (rank == 0) {
        cells[0] = 1;
        MPI_Win_sync(win);
    }
    while (fetch_and(MPI_NO_OP, 0, 0) == 0)
        ;
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void watches_and_probes(void) {
    int flag = 0;
    open_window();
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    if (rank == 0)
        fetch_and(MPI_SUM, 1, 0);
    do
        MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &flag, MPI_STATUS_IGNORE);
    while (fetch_and(MPI_NO_OP, 0, 0) == 0);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void locks_crosswise(void) {
    open_window();
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next_rank(), 0, win);
    MPI_Win_unlock(next_rank(), win);
    MPI_Win_unlock(rank, win);
    MPI_Win_free(&win);
}

/* With an argument, the message leaves before the put is complete. */
static void put_and_tell(void) {
    int value = 5;
    open_window();
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        put(&value, 1, 0);
        (arguments[0] ? MPI_Win_flush_local : MPI_Win_flush)(1, win);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        get(&value, 1, 0);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void add_and_tell(void) {
    open_window();
    MPI_Win_lock_all(0, win);
    if (rank == 1) {
        MPI_Accumulate(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
        (arguments[0] ? MPI_Win_flush_local : MPI_Win_flush)(0, win);
    }
    MPI_Barrier(WORLD);
    assert(fetch_and(MPI_NO_OP, 0, 0) == 1);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void locked_and_exposed(void) {
    open_window();
    if (rank == 1)
        MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    MPI_Win_unlock(1, win);
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Win_wait(win);
    MPI_Win_free(&win);
}

static void mistake_in_fence(const char *which) {
    static int value;
    if (strcmp(which, "puts") == 0) {
        put(&rank, 0, 3);
    } else if (strcmp(which, "origin") == 0) {
        put(&value, next_rank(), 0);
        value++;
    } else if (strcmp(which, "receive") == 0) {
        put(&rank, next_rank(), 0);
        MPI_Sendrecv(&rank, 1, MPI_INT, next_rank(), 0, cells, 1, MPI_INT, next_rank(), 0, WORLD, MPI_STATUS_IGNORE);
    } else if (strcmp(which, "range") == 0) {
        put(&rank, 0, CELLS);
    } else if (strcmp(which, "types") == 0) {
        MPI_Put(&rank, 1, MPI_FLOAT, next_rank(), 0, 1, MPI_INT, win);
    } else if (strcmp(which, "unlock") == 0) {
        MPI_Win_unlock(0, win);
    } else if (strcmp(which, "overlap") == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
        put(&rank, rank, 0);
        MPI_Win_unlock(rank, win);
        put(&rank, rank, 1);
    } else if (strcmp(which, "extra") == 0 && rank == 0) {
        MPI_Win_fence(0, win);
    }
}

static void mistake(void) {
    open_window();
    if (strcmp(arguments[0], "early") == 0)
        put(&rank, next_rank(), 0);
    MPI_Win_fence(0, win);
    mistake_in_fence(arguments[0]);
    MPI_Win_fence(0, win);
    if (strcmp(arguments[0], "open") == 0)
        put(&rank, next_rank(), 0);
    MPI_Win_free(&win);
}

static void never_posted(void) {
    open_window();
    if (rank == 0)
        MPI_Win_start(group_of(1), 0, win);
    MPI_Win_free(&win);
}

static void timed_put(void) {
    enum { BYTES = 1000000 };
    char *memory, *data = calloc(1, BYTES);
    MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, WORLD, &memory, &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    double start = MPI_Wtime();
    if (rank == 0)
        MPI_Put(data, BYTES, MPI_BYTE, 1, 0, BYTES, MPI_BYTE, win);
    MPI_Win_unlock_all(win);
    SAY("%.6f", MPI_Wtime() - start);
    MPI_Win_free(&win);
    free(data);
}

static void one_outcome(void) {
    fences();
    pairs();
    dynamic();
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(one_outcome),
                                     SCENARIO(shared),
                                     SCENARIO(races_in_shared),
                                     SCENARIO(exclusive_counter),
                                     SCENARIO(shared_counter),
                                     SCENARIO(tickets),
                                     SCENARIO(expects_first_ticket),
                                     SCENARIO(spin_lock),
                                     SCENARIO(watches_and_probes),
                                     SCENARIO(stores_between_fetches),
                                     SCENARIO(locks_crosswise),
                                     SCENARIO(put_and_tell),
                                     SCENARIO(add_and_tell),

                                     SCENARIO(locked_and_exposed),
                                     SCENARIO(mistake),
                                     SCENARIO(never_posted),
                                     SCENARIO(timed_put),
                                     {0}});
}
