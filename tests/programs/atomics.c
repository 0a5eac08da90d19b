/* Carries out atomic operations on two cells under MPI_Win_lock_all, and prints what they fetch and what is left.
 *
 * usage: atomics ORDERING STEPS..., with one word of steps for each rank. A step is a letter and a digit: w, a, r and
 * x replace, add to, read and swap that cell; f and l flush its rank, fully or locally; s and t send to that rank and
 * take from it. Rank c has cell c. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { MOST_STEPS = 32 };

static void step(char letter, int digit, const int *operand, int *found, MPI_Win win) {
    if (letter == 'w' || letter == 'a')
        MPI_Accumulate(operand, 1, MPI_INT, digit, 0, 1, MPI_INT, letter == 'w' ? MPI_REPLACE : MPI_SUM, win);
    else if (letter == 'r' || letter == 'x')
        MPI_Fetch_and_op(operand, found, MPI_INT, digit, 0, letter == 'r' ? MPI_NO_OP : MPI_REPLACE, win);
    else if (letter == 'f' || letter == 'l')
        (letter == 'f' ? MPI_Win_flush : MPI_Win_flush_local)(digit, win);
    else if (letter == 's')
        MPI_Send(NULL, 0, MPI_INT, digit, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(NULL, 0, MPI_INT, digit, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank, cell = 0, operands[MOST_STEPS], found[MOST_STEPS] = {0};
    MPI_Info info;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", argv[1]);
    MPI_Info_set(info, "accumulate_ops", "none");
    MPI_Win_create(&cell, sizeof cell, sizeof cell, info, MPI_COMM_WORLD, &win);
    MPI_Info_free(&info);
    const char *steps = argv[2 + rank];
    size_t count = strlen(steps) / 2;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (size_t i = 0; i < count; i++) {
        operands[i] = 100 * (rank + 1) + (int)i;
        step(steps[2 * i], steps[2 * i + 1] - '0', &operands[i], &found[i], win);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    for (size_t i = 0; i < count; i++)
        printf("%d ", found[i]);
    printf("%d", cell);
    MPI_Finalize();
    return 0;
}
