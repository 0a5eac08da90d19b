/* Runs for test_traces.py. A comment at the end of a line marks a call site. */
#include "tests/programs/outside.h"

#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALL = 984, LARGE = 999984, TAG = 7 };

static int rank;
static char buffer[LARGE];

static void send_to(int peer, int bytes) {
    MPI_Send(buffer, bytes, MPI_BYTE, peer, TAG, MPI_COMM_WORLD); /* send */
}

static void receive_from(int peer, int bytes) {
    MPI_Recv(buffer, bytes, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* receive */
}

static void exchange(void) {
    if (rank == 0) {
        sleep(1);
        send_to(1, SMALL);
        receive_from(MPI_ANY_SOURCE, LARGE);
    } else {
        receive_from(0, SMALL);
        send_to(0, LARGE);
    }
}

static void background(void) {
    MPI_Request request;
    MPI_Ibcast(buffer, SMALL, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    sleep(1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank 1 sends after `delay` microseconds, or never if that is negative. */
static void poll_for(int delay, int pause) {
    MPI_Request request;
    if (rank == 1 && delay >= 0) {
        usleep(delay);
        send_to(0, SMALL);
    } else if (rank == 0) {
        MPI_Irecv(buffer, SMALL, MPI_BYTE, 1, TAG, MPI_COMM_WORLD, &request);
        for (int done = 0, found; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
            MPI_Iprobe(1, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
            if (pause)
                usleep(pause);
        }
    }
}

static void wait_for_all(int count, int null_at, MPI_Status *statuses) {
    MPI_Request requests[130];
    for (int i = 0; i < count; i += 2) {
        MPI_Irecv(NULL, 0, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &requests[i]);
        MPI_Isend(NULL, 0, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &requests[i + 1]);
    }
    if (null_at >= 0)
        MPI_Wait(&requests[null_at], MPI_STATUS_IGNORE);
    MPI_Waitall(count, requests, statuses); /* waitall */
}

static void batches(void) {
    MPI_Status statuses[2];
    wait_for_all(2, -1, MPI_STATUSES_IGNORE);
    wait_for_all(130, 70, MPI_STATUSES_IGNORE);
    wait_for_all(2, 0, MPI_STATUSES_IGNORE);
    wait_for_all(2, -1, statuses);
}

/* Rank 0 waits in vain, and leaves a message that nobody takes. */
static void end_badly(const char *how) {
    if (rank == 0) {
        send_to(1, SMALL);
        receive_from(1, SMALL);
        return;
    }
    sleep(2);
    if (strcmp(how, "crash") == 0)
        raise(SIGSEGV);
    else if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 9);
    else if (strcmp(how, "error") == 0)
        send_to(99, SMALL);
    else if (strcmp(how, "killed") == 0)
        syscall(SYS_kill, real_pid(), SIGKILL);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "exchange") == 0)
        exchange();
    else if (strcmp(argv[1], "background") == 0)
        background();
    else if (strcmp(argv[1], "poll") == 0)
        poll_for(atoi(argv[2]), atoi(argv[3]));
    else if (strcmp(argv[1], "batches") == 0)
        batches();
    else
        end_badly(argv[1]);
    MPI_Finalize();
    return 0;
}
