/* What a job takes of the machine. After all ranks have been through the pattern, rank 0 prints the kilobytes that
 * the process has at most had resident, and those of its page tables.
 * usage: footprint idle|scatter|deep|thread */
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 256, DEEP_BYTES = 200 << 10, THREAD_STACK = 1 << 20 };

static int rank, size;

static void scatter(void) {
    int *all = rank == 0 ? calloc((size_t)size, sizeof(int[BLOCK])) : NULL, mine[BLOCK];
    for (int i = 0; all && i < size; i++)
        all[(size_t)i * BLOCK + BLOCK - 1] = i;
    MPI_Scatter(all, BLOCK, MPI_INT, mine, BLOCK, MPI_INT, 0, MPI_COMM_WORLD);
    assert(mine[BLOCK - 1] == rank);
    free(all);
}

static void *fill_stack(void *result) {
    volatile unsigned char frame[DEEP_BYTES];
    for (int i = 0; i < DEEP_BYTES; i++)
        frame[i] = 1;
    *(int *)result = frame[0];
    return NULL;
}

/* The neighbours wait meanwhile, and must find their stacks as they have left them. */
static void go_deep(int in_thread) {
    int filled = 0;
    pthread_t thread;
    pthread_attr_t attributes;
    if (rank != size / 2)
        return;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    if (in_thread && pthread_create(&thread, &attributes, fill_stack, &filled) == 0)
        pthread_join(thread, NULL);
    else if (!in_thread)
        fill_stack(&filled);
    assert(filled == 1);
}

static void print_status(void) {
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0 || strncmp(line, "VmPTE:", strlen("VmPTE:")) == 0)
            printf("%ld\n", strtol(strchr(line, ':') + 1, NULL, 10));
    fclose(status);
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "scatter") == 0)
        scatter();
    else if (strcmp(argv[1], "idle") != 0)
        go_deep(strcmp(argv[1], "thread") == 0);
    MPI_Finalize();
    if (rank == 0)
        print_status();
    return 0;
}
