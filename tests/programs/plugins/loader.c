/* Loads plug-ins in the way that its first argument names. */
#include <assert.h>
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int function(int);

static int rank;

static function *find(void *library, const char *name) {
    function *found;
    *(void **)&found = dlsym(library, name);
    return found;
}

static void *must_open(const char *name, int flags) {
    void *library = dlopen(name, flags);
    assert(library);
    return library;
}

/* The ranks take turns, and the last loads it only after the others have used it. */
static void count(const char *name) {
    void *library = NULL;
    int total = 0;
    for (int turn = 0; turn < 3; turn++) {
        if (turn == rank) {
            assert(!dlopen(name, RTLD_NOW | RTLD_NOLOAD));
            library = must_open(name, RTLD_LAZY);
        }
        total = library ? find(library, "plugin_add")(rank + 1) : 0;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    printf("%d: %d\n", rank, total);
}

static void reload(const char *name) {
    for (int round = 0; round < 2; round++) {
        void *library = must_open(name, RTLD_NOW), *again = must_open(name, RTLD_NOW);
        dlclose(again);
        printf("%d\n", find(library, "plugin_add")(1));
        dlclose(library);
        printf("closed\n");
    }
}

static void hide(const char *name) {
    if (rank == 0)
        must_open(name, RTLD_NOW | RTLD_GLOBAL);
    MPI_Barrier(MPI_COMM_WORLD);
    assert(!find(RTLD_DEFAULT, "plugin_add") == (rank != 0));
}

static void copy_and_load(const char *name) {
    char block[4096], copy[32];
    snprintf(copy, sizeof copy, "./copy%d.so", rank);
    FILE *from = fopen(name, "r"), *to = fopen(copy, "w");
    assert(from && to);
    for (size_t got; (got = fread(block, 1, sizeof block, from)) > 0;)
        fwrite(block, 1, got, to);
    fclose(from);
    fclose(to);
    assert(find(must_open(copy, RTLD_NOW), "plugin_add")(0) == 1117);
}

/* The processor's counter is the one thing that differs between two start-ups. */
static void start_slowly(const char *name) {
    must_open(name, RTLD_NOW);
    for (volatile long step = 0; rank == 0 && step < 150000000; step++)
        continue;
    printf("%llu\n", __builtin_ia32_rdtsc());
    if (rank > 0)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < 3; i++)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *way = argv[1], *name = argv[2 + rank % (argc - 2)];
    if (strcmp(way, "count") == 0)
        count(name);
    if (strcmp(way, "reload") == 0)
        reload(name);
    if (strcmp(way, "hide") == 0)
        hide(name);
    if (strcmp(way, "copy") == 0)
        copy_and_load(name);
    if (strcmp(way, "slow") == 0)
        start_slowly(name);
    if (strcmp(way, "race") == 0)
        find(must_open(name, RTLD_NOW), "plugin_race")(1 - rank);
    if (strcmp(way, "local") == 0 || strcmp(way, "global") == 0)
        printf("%d: %d\n", rank, find(must_open(name, RTLD_NOW | (*way == 'g' ? RTLD_GLOBAL : 0)), "plugin_add")(rank));
    if (strcmp(way, "missing") == 0)
        assert(!dlopen(name, RTLD_NOW) && strstr(dlerror(), name));
    return MPI_Finalize();
}
