/* OpenMP under MPI_THREAD_FUNNELED, right and wrong, on two ranks. */
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static int peer, data[4], got[4];

static void exchange(void) {
    MPI_Sendrecv(data, 4, MPI_INT, peer, 0, got, 4, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    assert(got[0] == 1 && got[3] == 4);
}

static void count(void) {
    int usual = 0, asked = 0;
#pragma omp parallel reduction(+ : usual)
    usual++;
#pragma omp parallel num_threads(3)
#pragma omp critical
    asked++;
    printf("%d %d\n", usual, asked);
}

static void fill(void) {
#pragma omp for nowait
    for (int i = 0; i < 4; i++)
        data[i] = i + 1;
}

static void in_team(const char *scenario) {
    fill();
    if (strcmp(scenario, "nowait") != 0) {
#pragma omp barrier
    }
    if (strcmp(scenario, "single") == 0) {
#pragma omp single
        exchange();
        return;
    }
#pragma omp master
    exchange();
}

static void load_early(void) {
    MPI_Request request;
    MPI_Irecv(&got[3], 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
#pragma omp parallel for
    for (int i = 0; i < 4; i++)
        printf("%d\n", got[i]);
    MPI_Send(data, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    if (rank == 0)
        count();
    if (strcmp(argv[1], "early") == 0)
        load_early();
#pragma omp parallel
    in_team(argv[1]);
    MPI_Finalize();
}
