/* A program with several findings, for suppressions. Each argument names a step, and the steps run in that order. */
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static int rank, size, value;

static void swap_heads(void) {
    if (rank > 1)
        return;
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD); /* heads */
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void swap_tails(void) {
    MPI_Request request;
    if (rank < size - 2)
        return;
    int peer = 2 * size - 3 - rank;
    MPI_Isend(&rank, 1, MPI_INT, peer, 1, MPI_COMM_WORLD, &request); /* tails */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void mistype(void) {
    float real = 0;
    if (rank == 0)
        MPI_Send(&rank, 1, MPI_INT, 1, 2, MPI_COMM_WORLD);
    else if (rank == 1)
        MPI_Recv(&real, 1, MPI_FLOAT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void leak_type(void) {
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
}

/* Returns who has come first. */
static int collect(void) {
    int first = 0;
    if (rank > 0)
        MPI_Send(&rank, 1, MPI_INT, 0, 3, MPI_COMM_WORLD);
    for (int i = 1; rank == 0 && i < size; i++) {
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* collect */
        first = first ? first : value;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return first;
}

static void trust_order(void) {
    int first = collect();
    assert(first != 1); /* early */
    assert(first != 3); /* late */
}

static void halo(void) {
    MPI_Request requests[2];
    int in[2], index;
    for (int side = 0; side < 2; side++)
        MPI_Irecv(&in[side], 1, MPI_INT, (rank + size + 2 * side - 1) % size, 4, MPI_COMM_WORLD, &requests[side]);
    for (int side = 0; side < 2; side++)
        MPI_Send(&rank, 1, MPI_INT, (rank + size + 2 * side - 1) % size, 4, MPI_COMM_WORLD);
    for (int side = 0; side < 2; side++)
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE); /* halo */
    MPI_Barrier(MPI_COMM_WORLD);
}

/* As a tree of sums may do, it adds up in the buffer that waits for the total, and sends from there. */
static void add_in_flight(void) {
    MPI_Request request;
    int total = 1;
    if (rank == 1) {
        MPI_Irecv(&total, 1, MPI_INT, 0, 6, MPI_COMM_WORLD, &request);
        *(volatile int *)&total += 2;
        MPI_Send(&total, 1, MPI_INT, 0, 6, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (rank == 0) {
        MPI_Recv(&total, 1, MPI_INT, 1, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        assert(total == 3);
        MPI_Send(&total, 1, MPI_INT, 1, 6, MPI_COMM_WORLD);
    }
}

static void hang(void) {
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void start_file(void) {
    if (rank == 0)
        fclose(fopen("result.txt", "w"));
}

static void gather(void) {
    collect();
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } steps[] = {{"heads", swap_heads},  {"tails", swap_tails}, {"mistype", mistype}, {"leak", leak_type},
                 {"trust", trust_order}, {"halo", halo},        {"hang", hang},       {"file", start_file},
                 {"gather", gather},     {"add", add_in_flight}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 1; i < argc; i++)
        for (size_t k = 0; k < sizeof steps / sizeof *steps; k++)
            if (strcmp(argv[i], steps[k].name) == 0)
                steps[k].run();
    MPI_Finalize();
    return 0;
}
