/* Handling MPI_ERR_IN_STATUS. Rank 0 collects a reply from each other rank, and the last one's is too long.
 *
 * After a failure, MPI_Waitall may leave any other request MPI_ERR_PENDING. That is no error: the request is still
 * live, its buffer is not yet valid, and it has to be waited for again. */
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int class_of(int code) {
    int error_class;
    MPI_Error_class(code, &error_class);
    return error_class;
}

/* Completes every request, and marks those that have failed. */
static void wait_for_all(int count, MPI_Request *requests, int *failed) {
    MPI_Status *statuses = calloc((size_t)count + 1, sizeof *statuses);
    assert(statuses);
    while (class_of(MPI_Waitall(count, requests, statuses)) == MPI_ERR_IN_STATUS) {
        for (int i = 0; i < count; i++) {
            int outcome = class_of(statuses[i].MPI_ERROR);
            failed[i] |= outcome != MPI_SUCCESS && outcome != MPI_ERR_PENDING;
        }
    }
    free(statuses);
}

static void collect(int workers) {
    int *replies = calloc((size_t)workers + 1, sizeof *replies), *failed = calloc((size_t)workers + 1, sizeof *failed);
    MPI_Request *requests = calloc((size_t)workers + 1, sizeof *requests);
    int good = 0;
    assert(replies && failed && requests);
    for (int i = 0; i < workers; i++)
        MPI_Irecv(&replies[i], 1, MPI_INT, i + 1, 0, MPI_COMM_WORLD, &requests[i]);
    wait_for_all(workers, requests, failed);
    for (int i = 0; i < workers; i++) {
        assert(failed[i] || replies[i] == i + 1);
        good += !failed[i];
    }
    printf("%d of %d replies are good\n", good, workers);
    free(replies);
    free(failed);
    free(requests);
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0)
        collect(size - 1);
    else
        MPI_Send((int[]){rank, rank}, rank == size - 1 ? 2 : 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
