/* Messages that die with their sender, and transfers that fail at a sender whose receiver would abort. */
#include "tests/programs/scenario.h"

enum { RESULT, NOTICE, GOODBYE };

static int signal_from_worker(int tag) {
    return MPI_Recv(NULL, 0, MPI_INT, 1, tag, WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

/* The master has word of the result, and asks for it even if the worker has died since. */
static void await_result(int probes_first, int polls) {
    MPI_Request request;
    int result = 0, found = 0;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 1) {
        MPI_Isend(&result, 1, MPI_INT, 0, RESULT, WORLD, &request); /* lost */
        MPI_Send(NULL, 0, MPI_INT, 0, NOTICE, WORLD);
        MPI_Send(NULL, 0, MPI_INT, 0, GOODBYE, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return;
    }
    if (!signal_from_worker(NOTICE) || (probes_first && MPI_Probe(1, RESULT, WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS))
        return;
    if (!signal_from_worker(GOODBYE))
        MPIX_Comm_failure_ack(WORLD);
    while (polls && !found)
        if (MPI_Iprobe(MPI_ANY_SOURCE, RESULT, WORLD, &found, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            return;
    MPI_Recv(&result, 1, MPI_INT, MPI_ANY_SOURCE, RESULT, WORLD, MPI_STATUS_IGNORE);
}

static void receives_from_anyone(void) {
    await_result(0, 0);
}

static void polls_for_anyone(void) {
    await_result(0, 1);
}

static void has_seen_the_message(void) {
    await_result(1, 1);
}

static void send_to_one_who_would_abort(int handles_failure) {
    int value = 0;
    if (rank == 0) {
        MPI_Recv(&value, 1, MPI_INT, 1, RESULT, WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        int code = MPI_Send(&value, 1, MPI_INT, 0, RESULT, WORLD);
        assert(code == MPI_SUCCESS || handles_failure);
    }
    MPI_Barrier(WORLD);
}

static void sender_mishandles_failure(void) {
    send_to_one_who_would_abort(0);
}

static void sender_handles_failure(void) {
    send_to_one_who_would_abort(1);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(receives_from_anyone),
                                     SCENARIO(polls_for_anyone),
                                     SCENARIO(has_seen_the_message),
                                     SCENARIO(sender_mishandles_failure),
                                     SCENARIO(sender_handles_failure),
                                     {0}});
}
