/* Scatters and gathers among enough ranks for a tree, in every form, and checks each int that arrives or stays.
 * usage: relays [short] */
#include <assert.h>
#include <mpi.h>
#include <stdlib.h>

enum { PIECE = 3, STRIDE = 2, GAP = -1 };
typedef enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS } form;

static int rank, size;
static MPI_Datatype spaced; /* the root's ints have gaps between them */

static int value_of(int index, int round) {
    return 1000 * round + index;
}

static void complete(form chosen, MPI_Request *request) {
    if (chosen == PERSISTENT)
        MPI_Start(request);
    if (chosen != BLOCKING)
        MPI_Wait(request, MPI_STATUS_IGNORE);
}

static void scatter(int *all, int root, form chosen, int in_place) {
    int mine[PIECE + 1] = {[PIECE] = GAP};
    void *to = in_place && rank == root ? MPI_IN_PLACE : mine;
    MPI_Request request = MPI_REQUEST_NULL;
    if (chosen == PERSISTENT)
        MPI_Scatter_init(all, PIECE, spaced, to, PIECE, MPI_INT, root, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int round = 1; round <= 2; round++) {
        for (int i = 0; i < size * PIECE * STRIDE; i++)
            all[i] = rank != root || i % STRIDE ? GAP : value_of(i / STRIDE, round);
        if (chosen == BLOCKING)
            MPI_Scatter(all, PIECE, spaced, to, PIECE, MPI_INT, root, MPI_COMM_WORLD);
        else if (chosen == NONBLOCKING)
            MPI_Iscatter(all, PIECE, spaced, to, PIECE, MPI_INT, root, MPI_COMM_WORLD, &request);
        complete(chosen, &request);
        for (int i = 0; to == mine && i <= PIECE; i++)
            assert(mine[i] == (i < PIECE ? value_of(rank * PIECE + i, round) : GAP));
    }
    if (chosen == PERSISTENT)
        MPI_Request_free(&request);
}

static void gather(int *all, int root, form chosen, int in_place) {
    int mine[PIECE];
    const void *from = in_place && rank == root ? MPI_IN_PLACE : mine;
    MPI_Request request = MPI_REQUEST_NULL;
    if (chosen == PERSISTENT)
        MPI_Gather_init(from, PIECE, MPI_INT, all, PIECE, spaced, root, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int round = 1; round <= 2; round++) {
        for (int i = 0; i < size * PIECE * STRIDE; i++)
            all[i] = in_place && i % STRIDE == 0 && i / STRIDE / PIECE == rank ? value_of(i / STRIDE, round) : GAP;
        for (int i = 0; i < PIECE; i++)
            mine[i] = value_of(rank * PIECE + i, round);
        if (chosen == BLOCKING)
            MPI_Gather(from, PIECE, MPI_INT, all, PIECE, spaced, root, MPI_COMM_WORLD);
        else if (chosen == NONBLOCKING)
            MPI_Igather(from, PIECE, MPI_INT, all, PIECE, spaced, root, MPI_COMM_WORLD, &request);
        complete(chosen, &request);
        for (int i = 0; rank == root && i < size * PIECE * STRIDE; i++)
            assert(all[i] == (i % STRIDE ? GAP : value_of(i / STRIDE, round)));
    }
    if (chosen == PERSISTENT)
        MPI_Request_free(&request);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Type_create_resized(MPI_INT, 0, sizeof(int[STRIDE]), &spaced);
    MPI_Type_commit(&spaced);
    int *all = calloc((size_t)size, sizeof(int[PIECE * STRIDE])), mine[PIECE];
    if (argc > 1)
        MPI_Scatter(all, PIECE, MPI_INT, mine, PIECE - (rank == size - 1), MPI_INT, 0, MPI_COMM_WORLD);
    for (int root = 0; root < size; root += size / 2)
        for (int way = 0; way < 2 * FORMS; way++) {
            scatter(all, root, (form)(way / 2), way % 2);
            gather(all, root, (form)(way / 2), way % 2);
        }
    free(all);
    MPI_Type_free(&spaced);
    MPI_Finalize();
    return 0;
}
