/* What a program may count on in the calls that open an epoch, and what it may promise. Each scenario takes words that
 * make it right or wrong. */
#include "scenario.h"

enum { CELLS = 4 };

static int cells[CELLS];
static void *memory = cells;
static const int one = 1;
static MPI_Win win;
static MPI_Group first, second; /* of rank 0, and of rank 1 */

static int has(const char *word) {
    for (char **each = arguments; *each; each++)
        if (strcmp(*each, word) == 0)
            return 1;
    return 0;
}

static int mode_if(const char *word, int mode) {
    return has(word) ? mode : 0;
}

static MPI_Info hint(const char *key, const char *value) {
    static MPI_Info info = MPI_INFO_NULL;
    if (info != MPI_INFO_NULL)
        MPI_Info_free(&info);
    if (key) {
        MPI_Info_create(&info);
        MPI_Info_set(info, key, value);
    }
    return info;
}

static void open_with(MPI_Info info, int bytes, int unit) {
    MPI_Group all;
    MPI_Win_create(memory, bytes, unit, info, WORLD, &win);
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, (int[]){0}, &first);
    MPI_Group_incl(all, 1, (int[]){1}, &second);
    MPI_Group_free(&all);
}

static void open_window(void) {
    open_with(MPI_INFO_NULL, sizeof cells, sizeof(int));
}

static void close_window(void) {
    hint(NULL, NULL);
    MPI_Group_free(&first);
    MPI_Group_free(&second);
    MPI_Win_free(&win);
}

static void put(int target, int cell) {
    MPI_Put(&one, 1, MPI_INT, target, cell, 1, MPI_INT, win);
}

static void tell(int other) {
    MPI_Send(NULL, 0, MPI_INT, other, 0, WORLD);
}

static int hear(int other) {
    MPI_Status status;
    MPI_Recv(NULL, 0, MPI_INT, other, 0, WORLD, &status);
    return status.MPI_SOURCE;
}

/* Rank 1 gets ready to reach rank 0 by the call that is named, and may put. */
static void open_epoch(void) {
    if (has("create"))
        open_window();
    if (has("closing"))
        MPI_Win_fence(0, win);
    if (has("fence"))
        MPI_Win_fence(mode_if("noprecede", MPI_MODE_NOPRECEDE), win);
    if (has("start") && rank == 0)
        MPI_Win_post(second, 0, win);
    if (has("start") && rank == 1)
        MPI_Win_start(first, 0, win);
    if (has("barrier"))
        MPI_Barrier(WORLD);
    if (has("put") && rank == 1)
        put(0, 0);
}

static void close_epoch(void) {
    if (has("fence"))
        MPI_Win_fence(0, win);
    if (has("start") && rank < 2)
        (rank == 0 ? MPI_Win_wait : MPI_Win_complete)(win);
    assert(rank > 0 || cells[0] == has("put"));
    close_window();
}

static void sends_ready(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (!has("create"))
        open_window();
    if (rank == 0)
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &request);
    open_epoch();
    if (rank == 1)
        MPI_Rsend(NULL, 0, MPI_INT, 0, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    close_epoch();
}

/* Rank 2 sends before the call, and rank 1 after it. */
static void takes_any(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (!has("create"))
        open_window();
    if (rank == 2)
        MPI_Isend(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
    int sender = rank == 0 ? hear(MPI_ANY_SOURCE) : 2;
    open_epoch();
    if (rank == 1)
        tell(0);
    if (rank == 0)
        hear(MPI_ANY_SOURCE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    close_epoch();
    assert(sender == 2);
}

static void counts_on_no_wait(void) {
    if (!has("create"))
        open_window();
    if (rank == 0)
        hear(1);
    open_epoch();
    if (rank == 1)
        tell(0);
    close_epoch();
}

/* An operation comes after what its target has done before opening the epoch. */
static void writes_before_opening(void) {
    if (!has("create"))
        open_window();
    if (rank == 0)
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, cells, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    open_epoch();
    close_epoch();
}

/* Rank 1 tells rank 2 that it has the lock, and rank 2 expects to come second. */
static void tells_of_lock(void) {
    int target = has("own"), seen = 0;
    open_window();
    if (rank == 1) {
        if (has("all"))
            MPI_Win_lock_all(0, win);
        else
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
        put(target, 0);
        if (has("flush") || has("local"))
            (has("flush") ? MPI_Win_flush : MPI_Win_flush_local)(target, win);
        tell(2);
        if (has("all"))
            MPI_Win_unlock_all(win);
        else
            MPI_Win_unlock(target, win);
    } else if (rank == 2) {
        hear(1);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
        MPI_Get(&seen, 1, MPI_INT, target, 0, 1, MPI_INT, win);
        MPI_Win_unlock(target, win);
        assert(seen == 1);
    }
    close_window();
}

/* Rank 1 takes its turn at a lock for a sign that rank 0 has posted its receive. */
static void waits_by_lock(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    open_window();
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &request);
    else
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    if (has("put"))
        put(0, rank);
    MPI_Win_unlock(0, win);
    if (rank == 1)
        MPI_Rsend(NULL, 0, MPI_INT, 0, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    close_window();
}

static void lock_and_put(int lock_type, int assertions) {
    MPI_Win_lock(lock_type, 0, assertions, win);
    put(0, rank);
    MPI_Win_unlock(0, win);
}

static void locks_unchecked(void) {
    _Atomic int *flag;
    MPI_Win shared;
    MPI_Win_allocate_shared(rank == 0 ? sizeof *flag : 0, 1, MPI_INFO_NULL, WORLD, (void *)&flag, &shared);
    MPI_Win_shared_query(shared, 0, &(MPI_Aint){0}, &(int){0}, (void *)&flag);
    if (rank == 0)
        *flag = 0;
    MPI_Win_fence(0, shared);
    open_window();
    while (has("flag") && rank == 1 && !*flag)
        continue;
    if (has("ordered") && rank == 1)
        hear(0);
    lock_and_put(has("shared") || (has("mixed") && rank == 0) ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE,
                 mode_if(rank == 0 ? "first" : "second", MPI_MODE_NOCHECK));
    if (has("ordered") && rank == 0)
        tell(1);
    if (rank == 0)
        *flag = 1;
    close_window();
    MPI_Win_free(&shared);
}

static void posts(void) {
    int seen;
    open_window();
    if (rank == 0 && has("stores"))
        cells[1] = 1;
    if (rank == 0)
        MPI_Win_post(second,
                     mode_if("post", MPI_MODE_NOCHECK) | mode_if("noput", MPI_MODE_NOPUT) |
                         mode_if("nostore", MPI_MODE_NOSTORE),
                     win);
    if (has("barrier"))
        MPI_Barrier(WORLD);
    if (rank == 1) {
        MPI_Win_start(first, mode_if("start", MPI_MODE_NOCHECK), win);
        if (has("get"))
            MPI_Get(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        else
            put(0, 0);
    }
    (rank == 0 ? MPI_Win_wait : MPI_Win_complete)(win);
    if (has("apart"))
        MPI_Barrier(WORLD);
    if (has("locks") && rank == 1)
        lock_and_put(MPI_LOCK_SHARED, 0);
    close_window();
}

/* Rank 1 puts to rank 0 in the first of two epochs. */
static void fences(void) {
    open_window();
    MPI_Win_fence(mode_if(rank == 0 ? "noput" : "origin_noput", MPI_MODE_NOPUT), win);
    if (rank == 1)
        put(0, 0);
    if (rank == 0 && has("stores"))
        cells[1] = 1;
    if (rank == 0 && has("gets"))
        MPI_Get(&cells[2], 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    if (rank == 0 && has("receives"))
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &cells[1], 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_fence(mode_if("later_noput", MPI_MODE_NOPUT) | mode_if("nostore", MPI_MODE_NOSTORE) |
                      (rank == 0 ? mode_if("noprecede", MPI_MODE_NOPRECEDE) : 0),
                  win);
    MPI_Win_fence(
        mode_if("later_nostore", MPI_MODE_NOSTORE) | (rank == 0 ? mode_if("nosucceed", MPI_MODE_NOSUCCEED) : 0), win);
    close_window();
}

static void locks_between_fences(void) {
    open_window();
    if (has("closing"))
        MPI_Win_fence(0, win);
    MPI_Win_fence(mode_if("nosucceed", MPI_MODE_NOSUCCEED), win);
    if (rank == 1)
        lock_and_put(MPI_LOCK_SHARED, 0);
    MPI_Win_fence(0, win);
    close_window();
}

/* The first word is a key. */
static void hints(void) {
    MPI_Info info = has("target") && rank > 0 ? MPI_INFO_NULL : hint(arguments[0], "true");
    open_with(has("later") ? MPI_INFO_NULL : info, (int)sizeof cells - has("sizes") * rank, 4 - has("units") * rank);
    if (has("later") || has("revoked"))
        MPI_Win_set_info(win, hint(arguments[0], has("later") ? "true" : "false"));
    if (has("locks") && rank == 1)
        lock_and_put(MPI_LOCK_SHARED, 0);
    close_window();
}

static void lies_apart(void) {
    int *mine, *theirs, unit;
    MPI_Aint bytes;
    int is_empty = has("empty") && rank == 1;
    MPI_Win_allocate_shared(is_empty ? 0 : sizeof(int), sizeof(int), hint("alloc_shared_noncontig", arguments[0]),
                            WORLD, &mine, &win);
    hint(NULL, NULL);
    MPI_Win_shared_query(win, 0, &bytes, &unit, &theirs);
    assert(mine == (is_empty ? NULL : theirs + rank));
    MPI_Win_free(&win);
}

static void accumulate(const char *name, int byte) {
    static int found;
    MPI_Op op = strcmp(name, "sum") == 0 ? MPI_SUM : strcmp(name, "max") == 0 ? MPI_MAX : MPI_REPLACE;
    if (strcmp(name, "read") == 0)
        MPI_Fetch_and_op(NULL, &found, MPI_INT, 0, byte, MPI_NO_OP, win);
    else if (strcmp(name, "swap") == 0)
        MPI_Compare_and_swap(&one, &one, &found, MPI_INT, 0, byte, win);
    else
        MPI_Accumulate((const int[]){1, 1}, 2, MPI_INT, 0, byte, 2, MPI_INT, op, win);
    MPI_Win_flush_local(0, win);
}

/* The first two words are the ops of ranks 0 and 1, or both of rank 0. */
static void accumulates(void) {
    static _Alignas(int) char bytes[sizeof cells];
    memory = bytes;
    open_with(has("same_op") ? hint("accumulate_ops", "same_op") : MPI_INFO_NULL, sizeof bytes, 1);
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        accumulate(arguments[0], 0);
    if (rank == 0 && has("flush"))
        MPI_Win_flush(0, win);
    if (has("barrier"))
        MPI_Barrier(WORLD);
    if (rank == !has("alone"))
        accumulate(arguments[1], has("next") ? (int)sizeof(int) : has("askew"));
    MPI_Win_unlock_all(win);
    close_window();
}

/* Rank 0 has seen the sum, which need not be complete, when it replaces it. */
static void resets_counter(void) {
    int seen = 0;
    open_window();
    MPI_Win_lock_all(0, win);
    if (rank == 1)
        MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
    while (rank == 0 && !seen) {
        MPI_Fetch_and_op(NULL, &seen, MPI_INT, 0, 0, MPI_NO_OP, win);
        MPI_Win_flush(0, win);
    }
    if (rank == 0)
        MPI_Accumulate(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE, win);
    MPI_Win_unlock_all(win);
    close_window();
}

/* It fails only if the first of rank 1's writes lands between two reads, and the second after both. */
static void lands_in_between(void) {
    int seen[3] = {0};
    open_window();
    MPI_Win_lock_all(0, win);
    for (int cell = 0; rank == 1 && cell < 2; cell++)
        MPI_Accumulate(&one, 1, MPI_INT, 0, cell, 1, MPI_INT, MPI_REPLACE, win);
    MPI_Barrier(WORLD);
    for (int i = 0; rank == 0 && i < 3; i++) {
        MPI_Fetch_and_op(&(int){10 * i}, &seen[i], MPI_INT, 0, i / 2, MPI_REPLACE, win);
        MPI_Win_flush(0, win);
    }
    MPI_Barrier(WORLD);
    MPI_Win_unlock_all(win);
    assert(seen[0] != 0 || seen[1] != 1 || seen[2] != 0);
    close_window();
}

/* Rank 0 posts a receive, and rank 1 takes the end of its epoch, or of the window, for news of that. */
static void sends_ready_after(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    open_with(hint("no_locks", has("no_locks") ? "true" : "false"), sizeof cells, sizeof(int));
    if (rank == 0)
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &request);
    open_epoch();
    if (has("get") && rank == 1)
        MPI_Get(cells, 1, MPI_INT, 0, 1, 1, MPI_INT, win);
    if (has("add") && rank == 1)
        MPI_Accumulate(&one, 1, MPI_INT, 0, 1, 1, MPI_INT, MPI_SUM, win);
    if (has("start"))
        (rank == 0 ? MPI_Win_wait : MPI_Win_complete)(win);
    if (has("free"))
        close_window();
    if (rank == 1)
        MPI_Rsend(NULL, 0, MPI_INT, 0, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (!has("free"))
        close_window();
}

static void sets_hints_late(void) {
    open_window();
    if (rank == 1)
        hear(0);
    MPI_Win_set_info(win, hint("no_locks", "true"));
    if (rank == 0)
        tell(1);
    close_window();
}

/* Rank 1 waits for a cell of rank 0. Rank 2 writes to rank 1's own window meanwhile, and tells it nothing. */
static void waits_while_written(void) {
    int seen = 0;
    open_window();
    while (rank == 1 && !seen) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Get(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
    }
    if (rank != 1) {
        int target = rank == 0 ? 0 : 1;
        if (rank == 0 && has("told"))
            hear(2);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
        put(target, 0);
        MPI_Win_unlock(target, win);
        if (rank == 2 && has("told"))
            tell(0);
    }
    if (rank == 1)
        printf("%d\n", cells[0]);
    close_window();
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(sends_ready),
                                     SCENARIO(takes_any),
                                     SCENARIO(counts_on_no_wait),
                                     SCENARIO(writes_before_opening),
                                     SCENARIO(tells_of_lock),
                                     SCENARIO(waits_by_lock),
                                     SCENARIO(locks_unchecked),
                                     SCENARIO(posts),
                                     SCENARIO(fences),
                                     SCENARIO(locks_between_fences),
                                     SCENARIO(hints),
                                     SCENARIO(lies_apart),
                                     SCENARIO(accumulates),
                                     SCENARIO(resets_counter),
                                     SCENARIO(lands_in_between),
                                     SCENARIO(sends_ready_after),
                                     SCENARIO(sets_hints_late),
                                     SCENARIO(waits_while_written),
                                     {0}});
}
