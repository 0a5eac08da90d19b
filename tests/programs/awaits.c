/* Counts two cells up and waits for their values, atomically and with a flush after each step. Prints what it fetches.
 *
 * usage: awaits STEPS..., with one word for each rank. A step is a letter and a digit. x and X fetch and add 1 and 100
 * to that cell, and a adds 1 without fetching. u waits until that cell is odd or past 99, and v until it is no less
 * than the latest value fetched. p puts to a third cell, and P does so without a flush. */
#include <mpi.h>
#include <stdio.h>

static MPI_Win win;

static int fetch(int cell, int operand) {
    int value;
    MPI_Fetch_and_op(&operand, &value, MPI_INT, 0, cell, MPI_SUM, win);
    MPI_Win_flush(0, win);
    return value;
}

__attribute__((noinline)) static int await(int cell, int least, int odd_ends) {
    int value;
    do {
        MPI_Fetch_and_op(NULL, &value, MPI_INT, 0, cell, MPI_NO_OP, win);
        MPI_Win_flush(0, win);
    } while (value < least && !(value & odd_ends));
    return value;
}

int main(int argc, char **argv) {
    static const int one = 1;
    int rank, latest = 0, cells[3] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (const char *step = argv[1 + rank]; *step; step += 2) {
        int cell = step[1] - '0';
        if (*step == 'x' || *step == 'X')
            printf("%d ", latest = fetch(cell, *step == 'x' ? 1 : 100));
        else if (*step == 'u' || *step == 'v')
            printf("%d ", latest = await(cell, *step == 'u' ? 100 : latest, *step == 'u'));
        else if (*step == 'a')
            MPI_Accumulate(&one, 1, MPI_INT, 0, cell, 1, MPI_INT, MPI_SUM, win);
        else
            MPI_Put(&one, 1, MPI_INT, 0, 2, 1, MPI_INT, win);
        if (*step == 'a' || *step == 'p')
            MPI_Win_flush(0, win);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
