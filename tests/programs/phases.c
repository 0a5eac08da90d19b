/* phases SEED [VALUE...]: a few random phases of common idioms; more from seed 1000 on. Each rank folds what it
 * receives into a value, and prints that. Given one for each rank, or -1 for any, they assert that they do not all have
 * those. */
#undef NDEBUG
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

enum { MOST = 4, REPLY = 9, FIRST_LONG_SEED = 1000 };

static int rank, size, value, last_source;
static unsigned long long dice;

typedef struct phase {
    int tag, root;
    int is_ordered, is_synchronous, is_blocking, is_wild, sends_value, style;
    int sends[MOST][MOST];
} phase;

/* Every rank draws the same numbers. */
static int draw(int count) {
    dice = dice * 6364136223846793005U + 1442695040888963407U;
    return (int)((dice >> 33) % (unsigned)count);
}

static void fold(const phase *now, int got) {
    value = now->is_ordered ? (2 * value + got) % 7 : (value + got) % 97;
}

static void start_send(const phase *now, const int *word, int peer, MPI_Request *request) {
    (now->is_synchronous ? MPI_Issend : MPI_Isend)(word, 1, MPI_INT, peer, now->tag, WORLD, request);
    if (now->is_blocking)
        MPI_Wait(request, MPI_STATUS_IGNORE);
}

static int complete_some(int style, int count, MPI_Request *requests, int *indices) {
    int done = 1;
    if (style == 0)
        MPI_Waitany(count, requests, indices, MPI_STATUS_IGNORE);
    else if (style == 1)
        MPI_Testany(count, requests, indices, &done, MPI_STATUS_IGNORE);
    else
        MPI_Waitsome(count, requests, &done, indices, MPI_STATUSES_IGNORE);
    return done;
}

/* The blocks are allocated as the messages come. */
static void halo(const phase *now, int word) {
    MPI_Request receives[MOST], sends[MOST];
    int in[MOST], indices[MOST], *kept[MOST], count = 0, sent = 0;
    for (int peer = 0; peer < size; peer++) {
        if (now->sends[peer][rank]) {
            MPI_Irecv(&in[count], 1, MPI_INT, now->is_wild ? MPI_ANY_SOURCE : peer, now->tag, WORLD, &receives[count]);
            count++;
        }
    }
    for (int peer = 0; peer < size; peer++)
        if (now->sends[rank][peer])
            start_send(now, &word, peer, &sends[sent++]);
    for (int left = count; left > 0;) {
        for (int i = 0, done = complete_some(now->style, count, receives, indices); i < done; i++) {
            kept[--left] = malloc(sizeof(int));
            fold(now, *kept[left] = in[indices[i]]);
        }
    }
    MPI_Waitall(sent, sends, MPI_STATUSES_IGNORE);
    while (count > 0)
        free(kept[--count]);
}

static int receive_any(const phase *now) {
    MPI_Status status = {.MPI_SOURCE = MPI_ANY_SOURCE};
    int got;
    if (now->style == 0)
        MPI_Probe(MPI_ANY_SOURCE, now->tag, WORLD, &status);
    MPI_Recv(&got, 1, MPI_INT, status.MPI_SOURCE, now->tag, WORLD, &status);
    fold(now, got);
    return last_source = status.MPI_SOURCE;
}

static void gather(const phase *now, int word, int replies) {
    MPI_Request request;
    for (int i = 1; rank == now->root && i < size; i++) {
        int client = receive_any(now);
        if (replies)
            MPI_Send(now->is_wild ? &i : &client, 1, MPI_INT, client, REPLY, WORLD);
    }
    if (rank == now->root)
        return;
    start_send(now, &word, now->root, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (replies) {
        MPI_Recv(&word, 1, MPI_INT, now->root, REPLY, WORLD, MPI_STATUS_IGNORE);
        fold(now, word);
    }
}

/* This is wrong without synchronous sends. */
static void sparse_exchange(const phase *now, int word) {
    MPI_Request send = MPI_REQUEST_NULL, barrier = MPI_REQUEST_NULL;
    if (rank != now->root)
        (now->style ? MPI_Issend : MPI_Isend)(&word, 1, MPI_INT, now->root, now->tag, WORLD, &send);
    for (int stage = 0, flag; stage < 2; stage += flag) {
        MPI_Iprobe(MPI_ANY_SOURCE, now->tag, WORLD, &flag, MPI_STATUS_IGNORE);
        if (flag)
            receive_any(now);
        MPI_Test(stage ? &barrier : &send, &flag, MPI_STATUS_IGNORE);
        if (flag && stage == 0)
            MPI_Ibarrier(WORLD, &barrier);
    }
}

/* After one order of what came before, both send first. */
static void swap(const phase *now, int word) {
    int other = (now->root + 1) % size, peer = rank == other ? now->root : other, got;
    int sends_first = rank == other || last_source == now->style + 1;
    if (rank != other && rank != now->root)
        return;
    if (sends_first)
        MPI_Send(&word, 1, MPI_INT, peer, now->tag, WORLD);
    MPI_Recv(&got, 1, MPI_INT, peer, now->tag, WORLD, MPI_STATUS_IGNORE);
    if (!sends_first)
        MPI_Send(&word, 1, MPI_INT, peer, now->tag, WORLD);
    fold(now, got);
}

static void run_phase(int number) {
    phase now = {.tag = draw(3) ? number : 0};
    now.root = draw(size);
    now.is_ordered = draw(4) == 0;
    now.is_synchronous = draw(4) == 0;
    now.is_blocking = draw(3) == 0;
    now.is_wild = draw(3) == 0;
    now.style = draw(3);
    for (int pair = 0; pair < size * size; pair++)
        now.sends[pair / size][pair % size] = draw(size) < 2 && pair / size != pair % size;
    int word = draw(2) ? value : rank + number, idiom = draw(8), ending = draw(5);
    if (idiom < 3)
        halo(&now, word);
    else if (idiom < 6)
        gather(&now, word, idiom == 5);
    else
        (idiom == 6 ? sparse_exchange : swap)(&now, word);
    if (ending == 0)
        MPI_Barrier(WORLD);
    if (ending == 1)
        MPI_Bcast(&value, 1, MPI_INT, now.root, WORLD);
}

/* A value alone is no reason to communicate. */
static void rule_out(char **values) {
    int named = 0, has_it = value == strtol(values[rank], NULL, 10);
    for (int other = 0; other < size; other++)
        named += strtol(values[other], NULL, 10) >= 0;
    if (named > 1)
        MPI_Allreduce(MPI_IN_PLACE, &has_it, 1, MPI_INT, MPI_SUM, WORLD);
    assert(has_it < named);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    assert(argc > 1 && size <= MOST);
    dice = strtoull(argv[1], NULL, 10) * 0x9e3779b97f4a7c15U;
    value = rank + 1;
    int phases = (strtol(argv[1], NULL, 10) < FIRST_LONG_SEED ? 2 : 5) + draw(2);
    for (int number = 0; number < phases; number++)
        run_phase(number);
    printf("%d\n", value);
    if (argc == 2 + size)
        rule_out(argv + 2);
    MPI_Finalize();
    return 0;
}
