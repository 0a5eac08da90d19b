/* The benchmark of `mpiverse calibrate`. It needs C99, POSIX and MPI 3, and nothing of mpiverse:
 *
 *     mpicc -O2 calibration_benchmark.c -o benchmark
 *     mpiexec -n 2 ./benchmark > measurements.txt
 *     mpiverse calibrate --measurements measurements.txt
 *
 * Rank 0 works with the first rank on another host, or else with rank 1. Each figure is measured once in every round,
 * as the median of a few tries in a row, so that a busy spell of the machine spoils some rounds and not some figures.
 */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    FORMAT = 1,
    KIB = 1024,
    LARGEST = 16 * KIB * KIB,
    BYTES_A_ROUND = 128 * KIB, /* for the tries of one figure */
    MOST_TRIES = 15,
    LEAST_ROUNDS = 3,
    MOST_ROUNDS = 40,
    SECONDS_FOR_ROUNDS = 12,
    MOST_FIGURES = 128,
    BATCH = 64,
    MANY = 16 * BATCH,
    MOST_REQUESTS = 16 * (BATCH + 1),
};

enum { DATA, SIGNAL };

/* Both ranks call it. It returns seconds to rank 0. */
typedef double probe(int size);

typedef struct figure {
    const char *name;
    probe *measure;
    int size, tries;
    double seconds[MOST_ROUNDS];
} figure;

static figure figures[MOST_FIGURES];
static int figure_count, leads, peer;
static char *buffer;
static double clock_cost;

static double now(void) {
    static time_t epoch = -1; /* taken off to keep the nanoseconds within a double's precision */
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    if (epoch == -1)
        epoch = time.tv_sec;
    return (double)(time.tv_sec - epoch) + 1e-9 * (double)time.tv_nsec;
}

static double since(double start) {
    double seconds = now() - start - clock_cost;
    return seconds > 0 ? seconds : 0;
}

static void pause_for(long milliseconds) {
    struct timespec time = {0, 1000000 * milliseconds};
    nanosleep(&time, NULL);
}

static void send_data(int bytes) {
    MPI_Send(buffer, bytes, MPI_BYTE, peer, DATA, MPI_COMM_WORLD);
}

static void receive_data(int bytes) {
    MPI_Recv(buffer, bytes, MPI_BYTE, peer, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void tell(int value) {
    MPI_Send(&value, 1, MPI_INT, peer, SIGNAL, MPI_COMM_WORLD);
}

static int hear(void) {
    int value = 0;
    MPI_Recv(&value, 1, MPI_INT, peer, SIGNAL, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return value;
}

/* Rank 0's value, after a round trip. */
static int agree(int value) {
    if (leads)
        tell(value);
    value = hear();
    if (!leads)
        tell(value);
    return value;
}

static double time_nothing(int unused) {
    (void)unused;
    return since(now());
}

static double time_ping_pong(int bytes) {
    double start = now();
    if (leads)
        send_data(bytes);
    receive_data(bytes);
    if (!leads)
        send_data(bytes);
    return since(start) / 2;
}

static double time_send(int bytes) {
    double start = now();
    (leads ? send_data : receive_data)(bytes);
    double seconds = since(start);
    agree(0);
    return seconds;
}

static double time_isend(int bytes) {
    MPI_Request request = MPI_REQUEST_NULL;
    double start = now();
    if (leads)
        MPI_Isend(buffer, bytes, MPI_BYTE, peer, DATA, MPI_COMM_WORLD, &request);
    else
        receive_data(bytes);
    double seconds = since(start);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    agree(0);
    return seconds;
}

/* Of a message that has arrived, as the signal behind it has. */
static double time_receive(int bytes) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (!leads)
        MPI_Isend(buffer, bytes, MPI_BYTE, peer, DATA, MPI_COMM_WORLD, &request);
    agree(0);
    double start = now();
    if (leads)
        receive_data(bytes);
    double seconds = since(start);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    agree(0);
    return seconds;
}

static double time_copy(int bytes) {
    static void *(*volatile copy)(void *, const void *, size_t) = memcpy; /* which no optimiser can drop */
    double start = now();
    if (leads)
        copy(buffer + LARGEST / 2, buffer, (size_t)bytes);
    return since(start);
}

/* The receives are complete, since rank 0 has sent to itself. Short calls are timed several at once. */
static double time_waitall(int count, int has_nulls, MPI_Status *statuses) {
    static MPI_Request requests[MOST_REQUESTS];
    static int values[MOST_REQUESTS];
    int calls = MOST_REQUESTS / count;
    if (!leads)
        return 0;
    for (int i = 0; i < calls * count; i++) {
        requests[i] = MPI_REQUEST_NULL;
        if (has_nulls && i % BATCH == 0)
            continue;
        MPI_Irecv(&values[i], 1, MPI_INT, 0, DATA, MPI_COMM_WORLD, &requests[i]);
        MPI_Send(&i, 1, MPI_INT, 0, DATA, MPI_COMM_WORLD);
    }
    for (int i = 0; i < calls * count; i++)
        for (int complete = 0; !complete;)
            MPI_Request_get_status(requests[i], &complete, MPI_STATUS_IGNORE);
    double start = now();
    for (int first = 0; first < calls * count; first += count)
        MPI_Waitall(count, &requests[first], statuses);
    return since(start) / calls;
}

static double time_waitall_fast(int count) {
    return time_waitall(count, 0, MPI_STATUSES_IGNORE);
}

static double time_waitall_null(int count) {
    return time_waitall(count, 1, MPI_STATUSES_IGNORE);
}

static double time_waitall_statuses(int count) {
    static MPI_Status statuses[MANY];
    return time_waitall(count, 0, statuses);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_of(probe *measure, int size, int tries) {
    double seconds[MOST_TRIES];
    if (tries > 1)
        measure(size); /* warms the caches up */
    for (int i = 0; i < tries; i++)
        seconds[i] = measure(size);
    qsort(seconds, (size_t)tries, sizeof *seconds, ascending);
    return seconds[(tries - 1) / 2];
}

/* Does the send complete with no receive posted? Round trips behind the message give it every chance, on a machine that
 * is however busy. */
static int is_eager(int bytes) {
    MPI_Request request = MPI_REQUEST_NULL;
    int complete = 0, trips = 0;
    double start = now();
    if (leads)
        MPI_Isend(buffer, bytes, MPI_BYTE, peer, DATA, MPI_COMM_WORLD, &request);
    do
        MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
    while (agree(!complete && (++trips < 8 || since(start) < 0.01)));
    if (!leads)
        receive_data(bytes);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return agree(complete);
}

/* The least size that is not eager, or one more than `largest`. */
static int find_eager_limit(int largest) {
    int eager = -1, waits = 1;
    for (; is_eager(waits); waits *= 2) {
        if (waits == largest)
            return largest + 1;
        eager = waits;
    }
    while (waits - eager > 1) {
        int middle = eager + (waits - eager) / 2;
        *(is_eager(middle) ? &eager : &waits) = middle;
    }
    return waits;
}

/* The first size that twice takes more than 0.15 s, which shows the bandwidth and keeps a slow link quick. */
static int find_largest(void) {
    int bytes = 256 * KIB;
    for (int slow = 0; bytes < LARGEST && slow < 2;) {
        slow = agree(time_ping_pong(bytes) > 0.15) ? slow + 1 : 0;
        bytes *= slow ? 1 : 2;
    }
    return bytes;
}

static void plan(const char *name, probe *measure, int size) {
    int tries = size <= BYTES_A_ROUND / MOST_TRIES ? MOST_TRIES : BYTES_A_ROUND / size;
    figure planned = {name, measure, size, tries ? tries : 1, {0}};
    figures[figure_count++] = planned;
}

static void plan_overheads(int bytes) {
    plan("send", time_send, bytes);
    plan("isend", time_isend, bytes);
    plan("receive", time_receive, bytes);
}

static void plan_all(int eager_limit, int largest) {
    int largest_eager = eager_limit <= BYTES_A_ROUND ? eager_limit - 1 : BYTES_A_ROUND;
    plan("ping-pong", time_ping_pong, 0);
    for (int bytes = 8; bytes <= largest; bytes *= 2) {
        plan("ping-pong", time_ping_pong, bytes);
        if (bytes >= KIB && bytes < 256 * KIB)
            plan("ping-pong", time_ping_pong, bytes + bytes / 2);
    }
    if (eager_limit > 0 && eager_limit <= largest)
        plan("ping-pong", time_ping_pong, eager_limit - 1);
    if (eager_limit <= largest) {
        plan("ping-pong", time_ping_pong, eager_limit);
        plan("isend", time_isend, eager_limit);
    }
    for (int bytes = 8; bytes < largest_eager; bytes *= 4)
        plan_overheads(bytes);
    if (largest_eager >= 0)
        plan_overheads(largest_eager);
    for (int bytes = 4 * KIB; bytes <= 32 * KIB; bytes *= 2)
        plan("copy", time_copy, bytes);
    plan("waitall-fast", time_waitall_fast, BATCH);
    plan("waitall-fast", time_waitall_fast, BATCH + 1);
    plan("waitall-fast", time_waitall_fast, MANY);
    plan("waitall-null", time_waitall_null, MANY);
    plan("waitall-statuses", time_waitall_statuses, MANY);
}

static int run_rounds(void) {
    int rounds = 0;
    double start = now();
    do {
        for (figure *each = figures; each < figures + figure_count; each++) {
            agree(0);
            each->seconds[rounds] = median_of(each->measure, each->size, each->tries);
        }
        rounds++;
    } while (agree(rounds < LEAST_ROUNDS || (rounds < MOST_ROUNDS && since(start) < SECONDS_FOR_ROUNDS)));
    return rounds;
}

static void print(int hosts, int eager_limit, int rounds) {
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    printf("mpiverse-measurements %d\nlibrary %.*s\n", FORMAT, (int)strcspn(library, ",\n"), library);
    printf("hosts %d\neager-limit %d\n# what, its bytes or requests, and its seconds in each round\n", hosts,
           eager_limit);
    for (const figure *each = figures; each < figures + figure_count; each++) {
        printf("%s %d", each->name, each->size);
        for (int round = 0; round < rounds; round++)
            printf(" %.4e", each->seconds[round]);
        putchar('\n');
    }
    puts("end");
    fflush(stdout);
}

static void measure_all(int hosts) {
    buffer = malloc(LARGEST);
    if (!buffer) {
        perror("calibration benchmark");
        MPI_Abort(MPI_COMM_WORLD, 1);
        return;
    }
    memset(buffer, 1, LARGEST);
    clock_cost = median_of(time_nothing, 0, MOST_TRIES);
    agree(0); /* opens the connection */
    int largest = find_largest(), eager_limit = find_eager_limit(largest);
    plan_all(eager_limit, largest);
    int rounds = run_rounds();
    if (leads)
        print(hosts, eager_limit, rounds);
    free(buffer);
}

/* `size` if all ranks share a host. */
static int first_rank_elsewhere(int rank, int size) {
    MPI_Comm host;
    int first_here, first_elsewhere;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Allreduce(&rank, &first_here, 1, MPI_INT, MPI_MIN, host);
    MPI_Comm_free(&host);
    int offer = first_here == 0 ? size : rank;
    MPI_Allreduce(&offer, &first_elsewhere, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return first_elsewhere;
}

static void leave(int signal_number) {
    (void)signal_number;
    _exit(0);
}

/* Ranks that measure nothing wait here, and leave the processors to those that do. MPICH 4.0 over UCX's TCP transport
 * can hang in MPI_Finalize while a peer is still in the barrier, hence the pause and the alarm. */
static void finish(void) {
    MPI_Request barrier;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int all_here = 0; !all_here; pause_for(10))
        MPI_Test(&barrier, &all_here, MPI_STATUS_IGNORE);
    pause_for(300);
    signal(SIGALRM, leave);
    alarm(10);
    MPI_Finalize();
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size < 2) {
        fputs("The benchmark needs two ranks, and has one. Ask the launcher for two, and make sure that it belongs to "
              "the same MPI as the compiler.\n",
              stderr);
        MPI_Finalize();
        return 1;
    }
    int elsewhere = first_rank_elsewhere(rank, size), partner = elsewhere < size ? elsewhere : 1;
    leads = rank == 0;
    peer = leads ? partner : 0;
    if (leads || rank == partner)
        measure_all(elsewhere < size ? 2 : 1);
    finish();
    return 0;
}
