/* Two threads of each of two ranks write their numbers through a file's shared pointer. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>

static MPI_File file;

static void *append(void *digit) {
    MPI_File_write_shared(file, digit, 1, MPI_CHAR, MPI_STATUS_IGNORE);
    return NULL;
}

int main(void) {
    int level, rank;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_open(MPI_COMM_WORLD, "digits", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_atomicity(file, 1);
    char digits[] = {(char)('0' + 2 * rank), (char)('1' + 2 * rank)}, all[5] = "";
    pthread_t other;
    pthread_create(&other, NULL, append, &digits[1]);
    append(&digits[0]);
    pthread_join(other, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_File_read_at(file, 0, all, 4, MPI_CHAR, MPI_STATUS_IGNORE);
        puts(all);
    }
    MPI_File_close(&file);
    return MPI_Finalize();
}
