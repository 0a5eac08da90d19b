/* Prints what point-to-point calls return, for comparison with a real library. It needs two ranks. */
#include "tests/programs/scenario.h"

enum { LARGE = 100000 };

static void say_status(const char *what, const MPI_Status *status) {
    int count, cancelled;
    MPI_Get_count(status, MPI_INT, &count);
    MPI_Test_cancelled(status, &cancelled);
    SAY("%s: source %d, tag %d, count %d, cancelled %d", what, status->MPI_SOURCE, status->MPI_TAG, count, cancelled);
}

static void send_in_form(int form, const int *data, int count) {
    typedef int blocking(const void *, int, MPI_Datatype, int, int, MPI_Comm);
    typedef int with_request(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
    static blocking *const sends[] = {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend};
    static with_request *const starts[] = {MPI_Isend,     MPI_Issend,     MPI_Irsend,     MPI_Ibsend,
                                           MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init, MPI_Bsend_init};
    MPI_Request request;
    if (form < 4) {
        sends[form](data, count, MPI_INT, 1, form, WORLD);
        return;
    }
    starts[form - 4](data, count, MPI_INT, 1, form, WORLD, &request);
    if (form >= 8)
        MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    assert((request != MPI_REQUEST_NULL) == (form >= 8));
    if (form >= 8)
        MPI_Request_free(&request);
}

static void every_send(void) {
    static int data[LARGE], attached[LARGE + MPI_BSEND_OVERHEAD];
    for (int round = 0; round < 24; round++) {
        int count = round % 2 ? LARGE : 3, room;
        void *detached;
        MPI_Request request;
        MPI_Status status;
        if (rank == 1)
            MPI_Irecv(data, LARGE, MPI_INT, 0, MPI_ANY_TAG, WORLD, &request);
        MPI_Barrier(WORLD);
        if (rank == 0) {
            data[count - 1] = round;
            MPI_Buffer_attach(attached, sizeof attached);
            send_in_form(round / 2, data, count);
            MPI_Buffer_detach(&detached, &room);
            assert(detached == attached && room == sizeof attached);
        } else {
            MPI_Wait(&request, &status);
            assert(data[count - 1] == round);
            say_status("received", &status);
        }
    }
}

static void order_survives_mixed_sizes(void) {
    enum { MESSAGES = 40 };
    static int data[LARGE];
    MPI_Request requests[MESSAGES];
    MPI_Status statuses[MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        if (rank == 0) {
            MPI_Isend(data, (int[]){10000, 1, LARGE}[i % 3], MPI_INT, 1, i, WORLD, &requests[i]);
        } else {
            MPI_Recv(data, LARGE, MPI_INT, 0, MPI_ANY_TAG, WORLD, statuses);
            assert(statuses->MPI_TAG == i);
        }
    }
    if (rank == 0)
        MPI_Waitall(MESSAGES, requests, statuses);
}

static void probes(void) {
    int data[4] = {1, 2, 3, 4}, flag = 0;
    MPI_Status status = {0}; /* MPICH 4.0.2 does not clear the cancelled bit in a probe */
    MPI_Message first, second;
    MPI_Request request;
    if (rank == 0) {
        for (int count = 1; count <= 3; count++)
            MPI_Send(data, count, MPI_INT, 1, count, WORLD);
        return;
    }
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    say_status("probe", &status);
    MPI_Mprobe(0, MPI_ANY_TAG, WORLD, &first, &status);
    while (!flag)
        MPI_Improbe(0, MPI_ANY_TAG, WORLD, &flag, &second, &status);
    say_status("improbe", &status);
    MPI_Recv(data, 4, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
    say_status("behind both", &status);
    MPI_Imrecv(data, 4, MPI_INT, &second, &request);
    MPI_Wait(&request, &status);
    say_status("imrecv", &status);
    MPI_Mrecv(data, 4, MPI_INT, &first, &status);
    say_status("mrecv", &status);
    MPI_Iprobe(0, 99, WORLD, &flag, &status);
    assert(!flag && first == MPI_MESSAGE_NULL && second == MPI_MESSAGE_NULL);
}

static void nobody(void) {
    int value = 5;
    MPI_Status status;
    MPI_Message message;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, WORLD, &status);
    say_status("from nobody", &status);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
    assert(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
    say_status("claimed from nobody", &status);
    value = rank;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 3, 1 - rank, 3, WORLD, &status);
    assert(value == 1 - rank);
}

static void cancel_free_and_peek(void) {
    static int value, freed_into;
    int flag = 0;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 77, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    assert(flag);
    MPI_Irecv(&freed_into, 1, MPI_INT, 1 - rank, 1, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 1, WORLD, &request);
    MPI_Send(&(int){10 + rank}, 1, MPI_INT, 1 - rank, 1, WORLD);
    MPI_Send(&(int){20 + rank}, 1, MPI_INT, 1 - rank, 1, WORLD);
    for (flag = 0; !flag;)
        MPI_Request_get_status(request, &flag, &status);
    SAY("peeked %d, after %d", value, freed_into);
    MPI_Test(&request, &flag, &status);
    assert(flag && request == MPI_REQUEST_NULL);
}

static int query(void *calls, MPI_Status *status) {
    *(int *)calls += 1;
    status->MPI_SOURCE = status->MPI_TAG = 4;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 6);
}

static int release(void *calls) {
    *(int *)calls += 10;
    return MPI_SUCCESS;
}

static int cancel(void *calls, int complete) {
    *(int *)calls += complete ? 1000 : 100;
    return MPI_SUCCESS;
}

static void generalized(void) {
    int calls = 0, flag, index;
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    MPI_Status status;
    MPI_Grequest_start(query, release, cancel, &calls, &requests[1]);
    MPI_Testany(2, requests, &index, &flag, &status);
    assert(!flag && index == MPI_UNDEFINED);
    MPI_Cancel(&requests[1]);
    MPI_Grequest_complete(requests[1]);
    MPI_Waitany(2, requests, &index, &status);
    say_status("generalized", &status);
    SAY("index %d, callbacks %d", index, calls);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(every_send),
                                     SCENARIO(order_survives_mixed_sizes),
                                     SCENARIO(probes),
                                     SCENARIO(nobody),
                                     SCENARIO(cancel_free_and_peek),
                                     SCENARIO(generalized),
                                     {0}});
}
