/* Works on the cells of rank 0 under locks, and prints what each rank reads and what is left.
 *
 * usage: lock_steps STEPS..., with one word for each rank. A step is a letter and a digit. E and S lock exclusively and
 * shared, and U unlocks. p and g put and get that cell, and n puts it only if the latest value read was not 0; w and l
 * are a store and a load of rank 0's. s and t send synchronously to that rank and take from it, and b is a standard
 * send. a locks, reads and unlocks until the cell is not 0; c also counts and sleeps, and gives up after 100 tries. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { CELLS = 10 };

static volatile int cells[CELLS];
static int rank, latest;
static MPI_Win win;

static void get(int cell) {
    MPI_Get(&latest, 1, MPI_INT, 0, cell, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
}

static void await(int cell, int most_tries) {
    do {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win); /* await */
        if (rank == 0)
            latest = cells[cell];
        else
            get(cell);
        MPI_Win_unlock(0, win);
    } while (latest == 0 && (most_tries == 0 || (usleep(10), --most_tries > 0)));
}

static void step(char letter, int digit, int value) {
    if (letter == 'E' || letter == 'S')
        MPI_Win_lock(letter == 'E' ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, win);
    if (letter == 'U')
        MPI_Win_unlock(0, win);
    if (letter == 'p' || (letter == 'n' && latest)) {
        MPI_Put(&value, 1, MPI_INT, 0, digit, 1, MPI_INT, win);
        MPI_Win_flush(0, win);
    }
    if (letter == 'g')
        get(digit);
    if (letter == 'w')
        cells[digit] = value;
    if (letter == 'l')
        latest = cells[digit];
    if (letter == 'a' || letter == 'c')
        await(digit, letter == 'c' ? 100 : 0);
    if (letter == 's' || letter == 'b')
        (letter == 's' ? MPI_Ssend : MPI_Send)(NULL, 0, MPI_INT, digit, 0, MPI_COMM_WORLD);
    if (letter == 't')
        MPI_Recv(NULL, 0, MPI_INT, digit, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (letter == 'g' || letter == 'l' || letter == 'a' || letter == 'c')
        printf("%d ", latest);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create((void *)cells, sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Barrier(MPI_COMM_WORLD);
    int value = 100 * (rank + 1);
    for (const char *next = argv[1 + rank]; *next; next += 2)
        step(next[0], next[1] - '0', value++);
    MPI_Win_free(&win);
    for (int cell = 0; rank == 0 && cell < CELLS; cell++)
        printf("%d ", cells[cell]);
    MPI_Finalize();
    return 0;
}
