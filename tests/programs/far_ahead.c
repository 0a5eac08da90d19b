/* Ranks that send far more than they hold, long before it is received. */
#include "scenario.h"

#include <unistd.h>

enum { MIB = 1 << 20, IN_ALL = 200 * MIB };

static unsigned char block[MIB], sums[MIB];

static int piece(void) {
    return (int)strtol(arguments[0], NULL, 10);
}

static void send_stream(int bytes) {
    for (int i = 0; i < bytes / piece(); i++) {
        block[0] = (unsigned char)i;
        MPI_Send(block, piece(), MPI_BYTE, 0, 0, WORLD);
    }
}

static void receive_stream(int source, int bytes) {
    for (int i = 0; i < bytes / piece(); i++) {
        MPI_Recv(block, piece(), MPI_BYTE, source, 0, WORLD, MPI_STATUS_IGNORE);
        assert(block[0] == (unsigned char)i);
    }
}

static void one_after_the_other(void) {
    if (rank > 0)
        send_stream(IN_ALL / (size - 1));
    for (int source = size - 1; rank == 0 && source > 0; source--)
        receive_stream(source, IN_ALL / (size - 1));
}

static void to_a_late_wildcard(void) {
    if (rank == 1)
        send_stream(IN_ALL);
    if (rank == 0 && sleep(5) == 0)
        receive_stream(MPI_ANY_SOURCE, IN_ALL);
}

static void broadcasts(void) {
    for (int i = 0; i < IN_ALL / piece() / (size - 1); i++)
        MPI_Bcast(block, piece(), MPI_BYTE, 0, WORLD);
}

static void reductions(void) {
    for (int i = 0; i < IN_ALL / piece() / (size - 1); i++)
        MPI_Reduce(block, sums, piece(), MPI_BYTE, MPI_BOR, 0, WORLD);
}

/* The word that follows a stream which only buffering lets pass may still be the first to arrive. */
static void overtakes(void) {
    int word = rank;
    if (rank == 1)
        send_stream(36 * MIB);
    if (rank > 0) {
        usleep(rank == 2 ? 5000000 : 0);
        MPI_Send(&word, 1, MPI_INT, 0, 1, WORLD);
        return;
    }
    MPI_Recv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
    assert(word == 2 || !arguments[1]);
    MPI_Recv(&word, 1, MPI_INT, 3 - word, 1, WORLD, MPI_STATUS_IGNORE);
    receive_stream(1, 36 * MIB);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(one_after_the_other),
                                     SCENARIO(to_a_late_wildcard),
                                     SCENARIO(broadcasts),
                                     SCENARIO(reductions),
                                     SCENARIO(overtakes),
                                     {0}});
}
