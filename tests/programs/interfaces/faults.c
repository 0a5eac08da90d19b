/* Faults whose findings depend on the program's own arrays of handles and statuses. For 2 ranks. */
#include "tests/programs/scenario.h"

static void has_too_few_statuses(void) {
    MPI_Request requests[6];
    MPI_Status *statuses = malloc(5 * sizeof *statuses); /* as many bytes as 6 of MPICH's have */
    for (int i = 0; i < 6; i++)
        requests[i] = MPI_REQUEST_NULL;
    MPI_Waitall(6, requests, statuses); /* overruns */
}

static void changes_its_datatypes(void) {
    MPI_Request request;
    MPI_Datatype types[2] = {MPI_INT, MPI_INT};
    int sent[2] = {0}, got[2], ones[2] = {1, 1}, places[2] = {0, 4};
    MPI_Ialltoallw(sent, ones, places, types, got, ones, places, types, WORLD, &request); /* lends */
    types[1] = MPI_FLOAT;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void counts_its_polls(void) {
    MPI_Request requests[2];
    int words[2], index, flag = 0;
    for (int i = 0; i < 2; i++)
        MPI_Irecv(&words[i], 1, MPI_INT, 1 - rank, i, WORLD, &requests[i]);
    for (volatile long polls = 0; !flag; polls++)
        MPI_Testany(2, requests, &index, &flag, MPI_STATUS_IGNORE); /* spins */
}

/* Under Open MPI the call returns at the first failure, and under MPICH it waits on. */
static void relies_on_an_early_return(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int words[2] = {0};
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 1) {
        MPI_Send(words, 2, MPI_INT, 0, 0, WORLD);
        return;
    }
    MPI_Irecv(&words[0], 1, MPI_INT, 1, 0, WORLD, &requests[0]);
    MPI_Irecv(&words[1], 1, MPI_INT, 1, 1, WORLD, &requests[1]);
    int code = MPI_Waitall(2, requests, statuses);
    assert(code == MPI_ERR_IN_STATUS && class_of(statuses[0].MPI_ERROR) == MPI_ERR_TRUNCATE);
    assert(statuses[1].MPI_ERROR == MPI_ERR_PENDING && requests[1] != MPI_REQUEST_NULL);
    MPI_Cancel(&requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(has_too_few_statuses),
                                     SCENARIO(changes_its_datatypes),
                                     SCENARIO(counts_its_polls),
                                     SCENARIO(relies_on_an_early_return),
                                     {0}});
}
