/* A test program holds several scenarios; its first argument names the one to run between MPI_Init and MPI_Finalize. */
#ifndef MV_SCENARIO_H
#define MV_SCENARIO_H

#undef NDEBUG
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define SCENARIO(name) \
    { #name, name }

typedef struct scenario {
    const char *name;
    void (*run)(void);
} scenario;

static int rank, size;
static char **arguments; /* those after the scenario's name */

/* One line, in one write, that says which rank it comes from. */
#define SAY(format, ...) dprintf(1, "%d: " format "\n", rank, __VA_ARGS__)

static inline int class_of(int code) {
    int error_class = -1;
    MPI_Error_class(code, &error_class);
    return error_class;
}

/* The list ends in an empty entry. "all" runs each. */
static inline int run_scenario(int argc, char **argv, const scenario *list) {
    int found = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    arguments = argv + 2;
    for (; argc > 1 && list->name; list++) {
        if (strcmp(argv[1], list->name) == 0 || strcmp(argv[1], "all") == 0) {
            list->run();
            found = 1;
        }
    }
    MPI_Finalize();
    return found ? 0 : 64;
}

#endif
