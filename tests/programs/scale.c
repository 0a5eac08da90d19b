/* Searches of (ranks - 1)! executions or more, for several workers. System calls are made directly where the host would
 * otherwise step in. */
#include "tests/programs/outside.h"
#include "tests/programs/scenario.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int first, second;

static void race(void) {
    for (int i = 1, sender; rank == 0 && i < size; i++) {
        MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        first = i == 1 ? sender : first;
        second = i == 2 ? sender : second;
    }
    if (rank > 0)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    else
        printf("%d %d\n", first, second);
}

static void nap(long milliseconds) {
    syscall(SYS_nanosleep, &(struct timespec){0, 1000000 * milliseconds}, NULL);
}

/* The file "workers" gets the id of the process. */
static void slow(void) {
    race();
    if (rank > 0)
        return;
    int log = open_outside("workers", O_WRONLY | O_CREAT | O_APPEND);
    dprintf(log, "%ld\n", real_pid());
    close(log);
    nap(strtol(arguments[0], NULL, 10));
}

static void held(void) {
    race();
    while (rank == 0 && !is_marked_outside("go"))
        nap(1);
}

static void errs(void) {
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    race();
    assert(first != 2 || second != 3);
    assert(first != 3 || second != 1);
    int frees = first != 1 || second != 3;
    MPI_Bcast(&frees, 1, MPI_INT, 0, WORLD);
    if (frees)
        MPI_Comm_free(&copy);
}

__attribute__((noinline)) static void poll_for_message(void) {
    static int flag, value;
    static MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 1, 1, WORLD, &request);
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    while (!flag)
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

/* The first poll of each loop is a branch that merges, once all that lies below its miss has been searched. */
static void polls(void) {
    for (int round = 0; round < 3; round++) {
        if (rank == 1)
            MPI_Send(&rank, 1, MPI_INT, 0, 1, WORLD);
        if (rank == 0)
            poll_for_message();
        MPI_Barrier(WORLD);
        if (round < 2)
            race();
    }
}

/* The first branch is far larger than the others, so the search looks hopeless while it is in that. */
static void lopsided(void) {
    static MPI_Request requests[2];
    int index = 0, strays = 0;
    for (int round = 0; round < 8; round++) {
        for (int i = 0; i < 2; i++)
            MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[i]);
        if (rank == 0 && !strays)
            MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        strays += index;
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Bcast(&strays, 1, MPI_INT, 0, WORLD);
    if (!strays)
        race();
}

static void cancels_late(void) {
    MPI_Request request;
    race();
    if (first != size - 1)
        return;
    MPI_Irecv(&second, 1, MPI_INT, 1, 5, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void signal_process(int number) {
    syscall(SYS_kill, real_pid(), number);
}

static void dies_once(void) {
    race();
    if (first == 2 && mark_outside("has died"))
        signal_process(SIGKILL);
}

static void dies_always(void) {
    race();
    if (first == 2 && !is_marked_outside("healed"))
        signal_process(SIGKILL);
}

static void fails_on_its_way_out(void) {
    assert(rank != 0);
    signal_process(SIGKILL);
}

/* It spins for a while, since the memory is looked at now and then. */
static void needs_memory(void) {
    race();
    size_t bytes = (size_t)strtol(arguments[0], NULL, 10) << 20;
    volatile char *block = rank == 0 ? malloc(bytes) : NULL;
    for (size_t i = 0; block && i < 150 * bytes; i += 4096)
        block[i % bytes] = 1;
    free((void *)block);
}

/* More than --outcomes usually keeps, late in the search. */
static void prints_much(void) {
    race();
    if (first == size - 1 && second == 1)
        printf("%*s", 17 << 20, "");
    nap(rank == 0 ? 20 : 0);
}

static void stalls_once(void) {
    race();
    if (first == 2 && mark_outside("has stalled"))
        signal_process(SIGSTOP);
}

static void reads_back(void) {
    char written[32], read[32] = "";
    race();
    FILE *file = rank == 0 && first >= strtol(arguments[0], NULL, 10) ? fopen("scratch", "w") : NULL;
    if (!file)
        return;
    snprintf(written, sizeof written, "%d %d", first, second);
    fputs(written, file);
    fclose(file);
    nap(2);
    file = fopen("scratch", "r");
    puts(fgets(read, sizeof read, file) ? read : "nothing");
    fclose(file);
}

static void reads_descriptor(void) {
    int written = 0;
    race();
    if (rank > 0)
        return;
    int descriptor = creat("scratch", 0600);
    assert(write(descriptor, &first, sizeof first) == sizeof first);
    close(descriptor);
    descriptor = openat(AT_FDCWD, "scratch", O_RDONLY);
    assert(read(descriptor, &written, sizeof written) == sizeof written && written == first);
    close(descriptor);
}

static void locks(void) {
    race();
    if (rank > 0)
        return;
    assert(symlink("yes", "lock") == 0);
    nap(5);
    syscall(SYS_unlink, "lock");
}

static void shows_surroundings(void) {
    int channels = 0;
    race();
    if (rank > 0)
        return;
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "PMI", 3) == 0 || strncmp(*variable, "OMPI_", 5) == 0)
            puts(*variable);
    DIR *listing = opendir("/proc/self/fd");
    assert(listing);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat file;
        channels +=
            fstatat(dirfd(listing), entry->d_name, &file, 0) == 0 && (S_ISSOCK(file.st_mode) || S_ISFIFO(file.st_mode));
    }
    closedir(listing);
    printf("%d channels, input %d\n", channels, getchar());
    nap(strtol(arguments[0], NULL, 10));
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(race),
                                     SCENARIO(slow),
                                     SCENARIO(held),
                                     SCENARIO(errs),
                                     SCENARIO(polls),
                                     SCENARIO(lopsided),
                                     SCENARIO(cancels_late),
                                     SCENARIO(dies_once),
                                     SCENARIO(dies_always),
                                     SCENARIO(fails_on_its_way_out),
                                     SCENARIO(needs_memory),
                                     SCENARIO(prints_much),
                                     SCENARIO(stalls_once),
                                     SCENARIO(reads_back),
                                     SCENARIO(reads_descriptor),
                                     SCENARIO(locks),
                                     SCENARIO(shows_surroundings),
                                     {0}});
}
