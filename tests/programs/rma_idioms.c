/* Correct programs of the kinds that people write with atomic operations. None may get a finding. */
#include "scenario.h"

enum { CELLS = 8, NOBODY = -1 };

static int *cells;
static MPI_Win window;

static void open_window(int initial) {
    MPI_Win_allocate(CELLS * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &cells, &window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    for (int i = 0; i < CELLS; i++)
        cells[i] = initial;
    MPI_Win_unlock(rank, window);
    MPI_Barrier(WORLD);
}

static int fetch(MPI_Op op, int operand, int target, int cell) {
    int found;
    MPI_Fetch_and_op(&operand, &found, MPI_INT, target, cell, op, window);
    MPI_Win_flush(target, window);
    return found;
}

static int peek(int target, int cell) {
    return fetch(MPI_NO_OP, 0, target, cell);
}

static int swap_if(int expected, int wanted, int target, int cell) {
    int found;
    MPI_Compare_and_swap(&wanted, &expected, &found, MPI_INT, target, cell, window);
    MPI_Win_flush(target, window);
    return found;
}

static void update(MPI_Op op, int operand, int target, int cell) {
    MPI_Accumulate(&operand, 1, MPI_INT, target, cell, 1, MPI_INT, op, window);
    MPI_Win_flush(target, window);
}

/* Ends an epoch of MPI_Win_lock_all, after which rank 0's cell must have that value. */
static void expect_in(int cell, int expected) {
    MPI_Win_unlock_all(window);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
    assert(rank > 0 || cells[cell] == expected);
    MPI_Win_unlock(rank, window);
    MPI_Win_free(&window);
}

/* It races unless a lock is held. */
static void count_in(int cell) {
    int count;
    MPI_Get(&count, 1, MPI_INT, 0, cell, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
    count++;
    MPI_Put(&count, 1, MPI_INT, 0, cell, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
}

static void ticket_lock(void) {
    enum { NEXT, SERVING, COUNT };
    open_window(0);
    MPI_Win_lock_all(0, window);
    for (int ticket = fetch(MPI_SUM, 1, 0, NEXT); peek(0, SERVING) != ticket;)
        continue;
    count_in(COUNT);
    update(MPI_SUM, 1, 0, SERVING);
    expect_in(COUNT, size);
}

static void mcs_lock(void) {
    enum { TAIL, SUCCESSOR, GRANTED, COUNT };
    open_window(NOBODY);
    MPI_Win_lock_all(0, window);
    int predecessor = fetch(MPI_REPLACE, rank, 0, TAIL);
    if (predecessor != NOBODY)
        update(MPI_REPLACE, rank, predecessor, SUCCESSOR);
    while (predecessor != NOBODY && peek(rank, GRANTED) == NOBODY)
        continue;
    count_in(COUNT);
    int successor = peek(rank, SUCCESSOR);
    if (successor != NOBODY || swap_if(rank, NOBODY, 0, TAIL) != rank) {
        while (successor == NOBODY)
            successor = peek(rank, SUCCESSOR);
        update(MPI_REPLACE, rank, successor, GRANTED);
    }
    expect_in(COUNT, NOBODY + size);
}

static void increments_by_swapping(void) {
    open_window(0);
    MPI_Win_lock_all(0, window);
    for (int guess = 0, found; (found = swap_if(guess, guess + 1, 0, 0)) != guess;)
        guess = found;
    expect_in(0, size);
}

static void work_queue(void) {
    enum { NEXT, TOTAL, TASKS = 3 };
    static const int results[TASKS] = {1, 10, 100};
    open_window(0);
    MPI_Win_lock_all(0, window);
    for (int task; (task = fetch(MPI_SUM, 1, 0, NEXT)) < TASKS;)
        MPI_Accumulate(&results[task], 1, MPI_INT, 0, TOTAL, 1, MPI_INT, MPI_SUM, window);
    expect_in(TOTAL, 111);
}

static void counting_barrier(void) {
    open_window(0);
    MPI_Win_lock_all(0, window);
    update(MPI_SUM, 1, 0, 0);
    while (peek(0, 0) < size)
        continue;
    expect_in(0, size);
}

static void add_to_every_bin(void) {
    static const int one = 1;
    for (int i = 0; i < 4 * size * CELLS; i++)
        MPI_Accumulate(&one, 1, MPI_INT, (rank + i) % size, i / size % CELLS, 1, MPI_INT, MPI_SUM, window);
}

/* In each kind of epoch, with a collective inside. */
static void histogram(void) {
    MPI_Group all;
    MPI_Comm_group(WORLD, &all);
    open_window(0);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    add_to_every_bin();
    MPI_Barrier(WORLD);
    add_to_every_bin();
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_post(all, 0, window);
    MPI_Win_start(all, 0, window);
    add_to_every_bin();
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Group_free(&all);
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, window);
    add_to_every_bin();
    expect_in(CELLS - 1, 16 * size);
}

static void expect_distinct(int slot) {
    int bit = 1 << slot, bits;
    MPI_Allreduce(&bit, &bits, 1, MPI_INT, MPI_BOR, WORLD);
    assert(bits == (1 << size) - 1);
}

/* Each rank reserves a slot in one epoch, and fills it in the next. */
static void slots_by_fences(void) {
    int one = 1, slot = NOBODY;
    open_window(0);
    MPI_Win_fence(0, window);
    MPI_Fetch_and_op(&one, &slot, MPI_INT, 0, 0, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Put(&one, 1, MPI_INT, 0, 1 + slot, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    expect_distinct(slot);
    MPI_Win_free(&window);
}

static void slots_by_post_and_start(void) {
    int one = 1, slot = NOBODY;
    MPI_Group all, first;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, (int[]){0}, &first);
    open_window(0);
    if (rank == 0)
        MPI_Win_post(all, 0, window);
    MPI_Win_start(first, 0, window);
    MPI_Fetch_and_op(&one, &slot, MPI_INT, 0, 0, MPI_SUM, window);
    MPI_Accumulate(&one, 1, MPI_INT, 0, 1, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_complete(window);
    if (rank == 0)
        MPI_Win_wait(window);
    assert(rank > 0 || (cells[0] == size && cells[1] == size));
    expect_distinct(slot);
    MPI_Group_free(&all);
    MPI_Group_free(&first);
    MPI_Win_free(&window);
}

/* Every rank reserves a slot at every rank, with all its operations under way at once. */
static void mailboxes(void) {
    int one = 1, slots[CELLS] = {0};
    open_window(0);
    MPI_Win_fence(0, window);
    for (int target = 0; target < size; target++)
        MPI_Fetch_and_op(&one, &slots[target], MPI_INT, target, 0, MPI_SUM, window);
    MPI_Win_fence(0, window);
    for (int target = 0; target < size; target++)
        expect_distinct(slots[target]);
    MPI_Win_free(&window);
}

/* The data is put and flushed, and then a counter tells its owner. */
static void notifies(void) {
    enum { ARRIVED, DATA };
    open_window(0);
    MPI_Win_lock_all(0, window);
    for (int round = 1; round <= 3; round++) {
        MPI_Put(&round, 1, MPI_INT, (rank + 1) % size, DATA + round, 1, MPI_INT, window);
        MPI_Win_flush((rank + 1) % size, window);
        update(MPI_SUM, 1, (rank + 1) % size, ARRIVED);
        while (peek(rank, ARRIVED) < round)
            continue;
        MPI_Win_sync(window);
        assert(cells[DATA + round] == round);
    }
    expect_in(ARRIVED, 3);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(ticket_lock),
                                     SCENARIO(mcs_lock),
                                     SCENARIO(increments_by_swapping),
                                     SCENARIO(work_queue),
                                     SCENARIO(counting_barrier),
                                     SCENARIO(histogram),
                                     SCENARIO(slots_by_fences),
                                     SCENARIO(slots_by_post_and_start),
                                     SCENARIO(mailboxes),
                                     SCENARIO(notifies),
                                     {0}});
}
