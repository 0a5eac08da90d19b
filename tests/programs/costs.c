/* Each rank prints the simulated time at which it is done. The scenario's name is followed by a number, mostly of
 * bytes, and for some by a word. */
#include "tests/programs/scenario.h"

#include <unistd.h>

enum { MOST = 1024 };

static char data[4][1 << 20];
static MPI_Request requests[MOST];
static MPI_Status statuses[MOST];

static int number(void) {
    return (int)strtol(arguments[0], NULL, 10);
}

static int word_is(const char *word) {
    return arguments[1] && strcmp(arguments[1], word) == 0;
}

static void done(void) {
    SAY("%.9f", MPI_Wtime());
}

static void send_to_root(int bytes) {
    if (word_is("ssend")) {
        MPI_Ssend(data[0], bytes, MPI_BYTE, 0, 0, WORLD);
    } else if (word_is("isend")) {
        MPI_Isend(data[0], bytes, MPI_BYTE, 0, 0, WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
#if MPI_VERSION >= 4 /* SMPI builds this too */
    } else if (word_is("isend_c")) {
        MPI_Isend_c(data[0], bytes, MPI_BYTE, 0, 0, WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    } else if (word_is("isendrecv")) {
        MPI_Isendrecv(data[0], bytes, MPI_BYTE, 0, 0, NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
#endif
    } else if (word_is("persistent")) {
        MPI_Send_init(data[0], bytes, MPI_BYTE, 0, 0, WORLD, requests);
        MPI_Start(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        MPI_Request_free(requests);
    } else {
        MPI_Send(data[0], bytes, MPI_BYTE, 0, 0, WORLD);
    }
}

static void ping(void) {
    if (rank == 0)
        MPI_Recv(data[0], number(), MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    else
        send_to_root(number());
    done();
}

static void late_receiver(void) {
    if (rank == 0)
        sleep(1);
    ping();
}

static void exchange(void) {
    MPI_Sendrecv(data[0], number(), MPI_BYTE, !rank, 0, data[1], number(), MPI_BYTE, !rank, 0, WORLD, statuses);
    done();
}

/* Rank r sends at r seconds. */
static void staggered(void) {
    for (int peer = 1; rank == 0 && peer < size; peer++)
        MPI_Irecv(data[peer], number(), MPI_BYTE, peer, 0, WORLD, &requests[peer - 1]);
    sleep((unsigned)rank);
    if (rank == 0)
        MPI_Waitall(size - 1, requests, statuses);
    else
        send_to_root(number());
    done();
}

/* The root of an MPI_Scatterv sends to each rank, and that of an MPI_Gatherv receives from each. */
static void rooted(void) {
    int bytes = number(), counts[] = {bytes, bytes, bytes, bytes}, places[] = {0, bytes, 2 * bytes, 3 * bytes};
    if (word_is("gather"))
        MPI_Igatherv(data[0], bytes, MPI_BYTE, data[1], counts, places, MPI_BYTE, 0, WORLD, requests);
    else
        MPI_Iscatterv(data[1], counts, places, MPI_BYTE, data[0], bytes, MPI_BYTE, 0, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    done();
}

/* An empty message follows one that costs more to send. */
static void in_order(void) {
    for (int i = 0; i < 2; i++) {
        if (rank == 0)
            MPI_Recv(data[0], number(), MPI_BYTE, 1, MPI_ANY_TAG, WORLD, &statuses[i]);
        else
            MPI_Isend(data[0], i ? 0 : number(), MPI_BYTE, 0, i, WORLD, &requests[i]);
        assert(rank != 0 || statuses[i].MPI_TAG == i);
    }
    MPI_Waitall(rank == 0 ? 0 : 2, requests, statuses);
    done();
}

/* Here the number is that of the requests, all complete, and the time is that of the waiting alone. */
static void waitall(void) {
    int count = number();
    for (int i = 0; i < count; i++) {
        if (i == count - 1 && word_is("null")) {
            requests[i] = MPI_REQUEST_NULL;
        } else if (i == count - 1 && word_is("collective")) {
            MPI_Ibarrier(MPI_COMM_SELF, &requests[i]);
        } else if (i == count - 1 && word_is("persistent")) {
            MPI_Recv_init(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &requests[i]);
        } else {
            MPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &requests[i]);
        }
    }
    MPI_Status *volatile given = word_is("statuses") ? statuses : MPI_STATUSES_IGNORE;
    for (int i = 0; i < count && word_is("singly"); i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    if (!word_is("singly"))
        MPI_Waitall(count, requests, given);
    done();
}

static void polls(void) {
    int flag = 0;
    if (rank == 0 && word_is("iprobe")) {
        while (!flag)
            MPI_Iprobe(1, 0, WORLD, &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(1, 0, WORLD, &flag, MPI_STATUS_IGNORE);
        MPI_Recv(data[0], number(), MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 0) {
        MPI_Irecv(data[0], number(), MPI_BYTE, 1, word_is("in_vain"), WORLD, requests);
        while (!flag)
            MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
    } else {
        sleep(1);
        send_to_root(number());
    }
    done();
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(ping),
                                     SCENARIO(late_receiver),
                                     SCENARIO(exchange),
                                     SCENARIO(staggered),
                                     SCENARIO(rooted),
                                     SCENARIO(in_order),
                                     SCENARIO(waitall),
                                     SCENARIO(polls),
                                     {0}});
}
