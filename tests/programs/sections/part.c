/* Built once for each value of PART, with library.c. Says what it sees, with a switch of ranks between any two lines.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef PART
#define PART 0
#endif

extern int library_value, library_starts;
int ask_program(void), ask_thread_local(void), only_in_part_1(void) __attribute__((weak));

static int rank, starts;
_Thread_local int own[100 * PART + 1] = {40 + PART};

int which_part(void) {
    return PART;
}

#if PART == 1
int only_in_part_1(void) {
    return 1;
}
#endif

__attribute__((constructor)) static void start(void) {
    starts += 1 + 10 * library_starts;
}

__attribute__((destructor)) static void end(void) {
    printf("%d: part %d ends\n", rank, PART);
}

#define SAY(format, ...) (MPI_Barrier(MPI_COMM_WORLD), fprintf(stdout, "%d: " format "\n", rank, __VA_ARGS__))

/* Rank 0 hears from the others in any order, and tells the last rank who was first. */
static void race(int is_picky) {
    int size, first = 0, sender;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank > 0)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    for (int i = 1; rank == 0 && i < size; i++) {
        MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        first = first ? first : sender;
    }
    MPI_Bcast(&first, 1, MPI_INT, 0, MPI_COMM_WORLD);
    assert(!is_picky || first != rank); /* picky */
}

int main(int argc, char **argv) {
    int *appnum, found, is_picky = 0;
    char path[4096] = "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
    for (int option; (option = getopt(argc, argv, "pdl:")) != -1;) {
        is_picky |= option == 'p';
        if (option == 'l')
            dlopen(optarg, RTLD_NOW);
        if (option == 'd')
            MPI_Recv(NULL, 0, MPI_INT, 0, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* waits */
    }
    own[0] += 100 * rank;
    library_value += 100 * rank;
    setenv("OWN", argv[0], 1);
    int (*by_name)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "which_part");
    assert(readlink("/proc/self/exe", path, sizeof path - 1) > 0 && environ);
    SAY("section %d, argument %s, role %s", *appnum, argv[optind] ?: "none", getenv("ROLE") ?: "none");
    SAY("names %s %s %s", program_invocation_short_name, strrchr(path, '/') + 1, getenv("OWN"));
    SAY("part %d %d %d", which_part(), ask_program(), by_name());
    SAY("values %d %d %d %d", own[0], ask_thread_local(), library_value, starts);
    SAY("weak %d", only_in_part_1 != NULL);
    race(is_picky);
    return MPI_Finalize();
}
