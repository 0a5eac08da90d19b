/* Blocks that complete their requests in ways which their source hardly shows, and whose waits an optimiser may merge.
 * With an argument, one block does end too early. */
#include <mpi.h>

#define APART static __attribute__((noinline))
#define FINISH MPI_Wait(&request, MPI_STATUS_IGNORE)

static int rank;
static MPI_Request request;

struct waiter {
    ~waiter() {
        FINISH;
    }
};

template <int> static void finish() {
    FINISH;
}

APART void by_destructor() {
    if (rank == 0) {
        int data[4] = {1};
        waiter guard;
        MPI_Isend(data, 4, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    } else {
        int data[4] = {1};
        waiter guard;
        MPI_Irecv(data, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    }
}

APART void by_macro() {
    if (rank == 0) {
        int data[4] = {1};
        MPI_Isend(data, 4, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        FINISH;
    } else {
        int data[4] = {1};
        MPI_Irecv(data, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        FINISH;
    }
}

APART void by_template() {
    if (rank == 0) {
        int data[4] = {1};
        MPI_Isend(data, 4, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        finish<0>();
    } else {
        int data[4] = {1};
        MPI_Irecv(data, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        finish<0>();
    }
}

APART void after_a_comment() {
    if (rank == 0) {
        int data[4] = {1};
        MPI_Isend(data, 4, MPI_INT, 1, 0, MPI_COMM_WORLD, &request); // }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        int data[4] = {1};
        MPI_Irecv(data, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, &request); // }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

APART void after_a_type() {
    if (rank == 0) {
        struct {
            int data[4];
        } message = {};
        MPI_Isend(message.data, 4, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        struct {
            int data[4];
        } message = {};
        MPI_Irecv(message.data, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

APART void too_early() {
    request = MPI_REQUEST_NULL;
    if (rank == 0) {
        int early[4] = {1}; // a comment(), and a "{"
        MPI_Isend(early, 4, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    int data[4];
    if (rank == 1)
        MPI_Recv(data, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    by_destructor();
    by_macro();
    by_template();
    after_a_comment();
    after_a_type();
    if (argc > 1)
        too_early();
    MPI_Finalize();
}
