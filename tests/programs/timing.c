/* Each rank prints the simulated time at which it is done. A number of bytes may follow the scenario's name. */
#include "tests/programs/scenario.h"

#include <mpiverse.h>
#include <sys/time.h>
#include <unistd.h>

static char data[4 << 20];

static int bytes(void) {
    return (int)strtol(arguments[0], NULL, 10);
}

static void done(void) {
    SAY("%.9f", MPI_Wtime());
}

/* Every other rank sends to rank 0. */
static void converge(void) {
    MPI_Request requests[4];
    MPI_Status statuses[4];
    for (int peer = 1; rank == 0 && peer < size; peer++)
        MPI_Irecv(data + (size_t)(peer - 1) * (size_t)bytes(), bytes(), MPI_BYTE, peer, 0, WORLD, &requests[peer - 1]);
    if (rank == 0)
        MPI_Waitall(size - 1, requests, statuses);
    else
        MPI_Send(data, bytes(), MPI_BYTE, 0, 0, WORLD);
    done();
}

static void late_receiver(void) {
    if (rank == 0)
        sleep(1);
    converge();
}

static void sleeping_sender(void) {
    MPI_Request request;
    if (rank == 0) {
        converge();
        return;
    }
    MPI_Isend(data, bytes(), MPI_BYTE, 0, 0, WORLD, &request);
    sleep(10);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    done();
}

static void sleeping_collective(void) {
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, data, bytes(), MPI_BYTE, MPI_BOR, WORLD, &request);
    sleep(10);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    done();
}

static void polling_receiver(void) {
    for (int found = rank; !found;)
        MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
    if (rank == 1)
        sleep(2);
    converge();
}

/* Its only state is on the heap, and it goes on for longer than a spin is watched. */
static void polls_while_working(void) {
    int *volatile left = malloc(sizeof(int)), found;
    assert(left);
    for (*left = 1000000; *left > 0; --*left)
        MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
    free(left);
    done();
}

static void declared(void) {
    mpiverse_compute(3e9);
    done();
}

static void undeclared(void) {
    for (volatile int i = 0; i < 20000000; i++)
        continue;
    done();
}

static void spins_on_clock(void) {
    struct timeval start, end;
    gettimeofday(&start, NULL);
    while (MPI_Wtime() < 3)
        continue;
    gettimeofday(&end, NULL);
    assert(end.tv_sec - start.tv_sec == 3);
    done();
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(converge),
                                     SCENARIO(late_receiver),
                                     SCENARIO(sleeping_sender),
                                     SCENARIO(sleeping_collective),
                                     SCENARIO(polling_receiver),
                                     SCENARIO(polls_while_working),
                                     SCENARIO(declared),
                                     SCENARIO(undeclared),
                                     SCENARIO(spins_on_clock),
                                     {0}});
}
