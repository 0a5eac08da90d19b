/* Limits on resources. */
#include "tests/programs/race.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static rlim_t soft(int resource) {
    struct rlimit limit;
    assert(getrlimit(resource, &limit) == 0);
    return limit.rlim_cur;
}

static int set_soft(int resource, rlim_t value) {
    struct rlimit64 limit;
    assert(prlimit64(getpid(), resource, NULL, &limit) == 0);
    limit.rlim_cur = value;
    return setrlimit64(resource, &limit);
}

static void own_limits(void) {
    int status;
    assert(soft(RLIMIT_CPU) > 1000 && set_soft(RLIMIT_CPU, 500 + rank) == 0 && set_soft(RLIMIT_NOFILE, 70 + rank) == 0);
    assert(setrlimit(RLIMIT_CPU, &(struct rlimit){2, 1}) == -1 && errno == EINVAL);
    race();
    MPI_Barrier(WORLD);
    assert(soft(RLIMIT_CPU) == 500U + rank && soft(RLIMIT_NOFILE) == 70U + rank);
    if (fork() == 0)
        _exit((int)soft(RLIMIT_CPU) - 500);
    assert(wait(&status) > 0 && WEXITSTATUS(status) == rank);
}

/* Takes a little more than so many MiB of stack, and waits at the far end. */
static int descend(int mebibytes) {
    volatile char frame[1 << 20];
    frame[0] = 1;
    if (mebibytes == 1)
        MPI_Barrier(WORLD);
    return (mebibytes > 1 ? descend(mebibytes - 1) : 0) + frame[0];
}

static void grows_stack(void) {
    assert(set_soft(RLIMIT_STACK, (rlim_t)(40 + rank) << 20) == 0 && descend(38 + rank) == 38 + rank);
    race();
}

static void outgrows_stack(void) {
    assert(set_soft(RLIMIT_STACK, (rank == 1 ? 20 : 40) << 20) == 0);
    descend(30);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(own_limits), SCENARIO(grows_stack), SCENARIO(outgrows_stack), {0}});
}
