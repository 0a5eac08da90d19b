/* Communication patterns for bench/measure.py.
 *
 * usage: patterns NAME REPEATS [REQUESTS]. The last rank prints the time that the pattern has taken it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
enum { KIB = 1024 };

static int rank, size, request_count = 10000;

static void ping_pong(void) {
    long ball = 0;
    if (rank == 0)
        MPI_Send(&ball, 1, MPI_LONG, 1, 0, WORLD);
    MPI_Recv(&ball, 1, MPI_LONG, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(&ball, 1, MPI_LONG, 0, 0, WORLD);
}

static void halo(void) {
    char edge[KIB] = {0}, left[KIB], right[KIB];
    int before = (rank + size - 1) % size, after = (rank + 1) % size;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Irecv(left, KIB, MPI_CHAR, before, 0, WORLD, &requests[0]);
    MPI_Irecv(right, KIB, MPI_CHAR, after, 1, WORLD, &requests[1]);
    MPI_Isend(edge, KIB, MPI_CHAR, after, 0, WORLD, &requests[2]);
    MPI_Isend(edge, KIB, MPI_CHAR, before, 1, WORLD, &requests[3]);
    MPI_Waitall(4, requests, statuses);
}

static void scatter(void) {
    char *whole = rank == 0 ? calloc((size_t)size, KIB) : NULL, part[KIB];
    MPI_Scatter(whole, KIB, MPI_CHAR, part, KIB, MPI_CHAR, 0, WORLD);
    free(whole);
}

static void allreduce(void) {
    double sum = rank;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void alltoall(void) {
    char *both = calloc(2 * (size_t)size, KIB);
    MPI_Alltoall(both, KIB, MPI_CHAR, both + (size_t)size * KIB, KIB, MPI_CHAR, WORLD);
    free(both);
}

/* Messages of up to 256 KiB to six neighbours, so that flows compete and each ends at a time of its own. */
static void exchange_unevenly(char fill) {
    enum { SIDES = 6, LARGEST = 256 * KIB };
    const int steps[SIDES] = {1, -1, 8, -8, 64, -64};
    char *memory = calloc(1 + SIDES, LARGEST);
    MPI_Request requests[2 * SIDES];
    MPI_Status statuses[2 * SIDES];
    if (fill)
        memset(memory, fill, LARGEST);
    for (int side = 0; side < SIDES; side++) {
        int bytes = (int)((unsigned)(rank * SIDES + side) * 2654435761U % LARGEST);
        MPI_Irecv(memory + (size_t)(1 + side) * LARGEST, LARGEST, MPI_CHAR, (rank + size - steps[side]) % size, side,
                  WORLD, &requests[side]);
        MPI_Isend(memory, bytes, MPI_CHAR, (rank + size + steps[side]) % size, side, WORLD, &requests[SIDES + side]);
    }
    MPI_Waitall(2 * SIDES, requests, statuses);
    free(memory);
}

static void uneven(void) {
    exchange_unevenly(0);
}

static void uneven_filled(void) {
    exchange_unevenly(1);
}

static void waitall(void) {
    int *values = calloc((size_t)request_count, sizeof *values);
    MPI_Request *requests = calloc((size_t)request_count, sizeof *requests);
    MPI_Status *statuses = calloc((size_t)request_count, sizeof *statuses);
    for (int i = 0; i < request_count; i++) {
        if (rank == 0)
            MPI_Isend(&values[i], 1, MPI_INT, 1, 0, WORLD, &requests[i]);
        else
            MPI_Irecv(&values[i], 1, MPI_INT, 0, 0, WORLD, &requests[i]);
    }
    MPI_Waitall(request_count, requests, statuses);
    free(values);
    free(requests);
    free(statuses);
}

/* Has (size - 1)! matchings. */
static void fan_in(void) {
    int value = rank;
    for (int left = size - 1; rank == 0 && left > 0; left--)
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank > 0)
        MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
}

static void use_file(const char *path, const char *mode) {
    char line[KIB] = "a line\n";
    FILE *file = fopen(path, mode);
    if (!file || (*mode == 'r' ? !fgets(line, sizeof line, file) : fputs(line, file) < 0) || fclose(file) != 0)
        MPI_Abort(WORLD, 1);
}

static void reading(void) {
    if (rank == 0)
        use_file("input.txt", "r");
    fan_in();
}

static void writing(void) {
    fan_in();
    if (rank == 0)
        use_file("result.txt", "w");
}

static void logging(void) {
    fan_in();
    use_file("log.txt", "a");
}

int main(int argc, char **argv) {
    static const char *const names[] = {"ping_pong", "halo",          "scatter", "allreduce", "alltoall",
                                        "uneven",    "waitall",       "fan_in",  "reading",   "writing",
                                        "logging",   "uneven_filled", NULL};
    static void (*const patterns[])(void) = {ping_pong, halo,   scatter, allreduce, alltoall, uneven,
                                             waitall,   fan_in, reading, writing,   logging,  uneven_filled};
    int chosen = 0;
    while (argc >= 3 && names[chosen] && strcmp(names[chosen], argv[1]) != 0)
        chosen++;
    if (argc < 3 || !names[chosen]) {
        fputs("usage: patterns NAME REPEATS [REQUESTS]\n", stderr);
        return 2;
    }
    if (argc > 3)
        request_count = (int)strtol(argv[3], NULL, 10);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (long repeats = strtol(argv[2], NULL, 10); repeats > 0; repeats--)
        patterns[chosen]();
    if (rank == size - 1)
        printf("%.9f\n", MPI_Wtime());
    MPI_Finalize();
    return 0;
}
