/* Ranks that change files, in searches of several executions. "input" holds "100\n" at the start. */
#include "tests/programs/outside.h"
#include "tests/programs/scenario.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <utime.h>

/* On rank 0, the rank whose message has come first. */
static int race(void) {
    int first = 0;
    for (int i = 1, sender; rank == 0 && i < size; i++) {
        MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        first = first ? first : sender;
    }
    if (rank > 0)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    return first;
}

static long number_in(const char *path) {
    char text[32] = "";
    FILE *file = fopen(path, "r");
    assert(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtol(text, NULL, 10);
}

static void put(const char *path, const char *mode, long number) {
    FILE *file = fopen(path, mode);
    assert(file && fprintf(file, "%ld\n", number) > 0 && fclose(file) == 0);
}

static void change_much(void) {
    char scratch[] = "scratch.XXXXXX", here[4096];
    long total = number_in("input");
    assert(total == 100 && rename("input", "input.old") == 0);
    put("input", "wx", total + 1);
    put("log", "a", total);
    assert(mkdir("out", 0777) == 0 && chdir("out") == 0 && getcwd(here, sizeof here));
    assert(strcmp(strrchr(here, '/'), "/out") == 0 && !strstr(here, "mpiverse-files"));
    assert(close(mkstemp(scratch)) == 0 && rename(scratch, "result") == 0 && chdir("..") == 0);
    assert(utime("out/result", &(struct utimbuf){5000, 5000}) == 0 && unlink("stale") == 0);
    glob_t found;
    assert(glob("*/res*", 0, NULL, &found) == 0 && found.gl_pathc == 1);
    FILE *unnamed = tmpfile();
    assert(unnamed && fputs("gone", unnamed) >= 0 && fclose(unnamed) == 0);
}

static void changes(void) {
    if (race())
        change_much();
}

static void changes_and_fails(void) {
    int first = race();
    if (first)
        change_much();
    assert(first != size - 1);
}

static void changes_and_loops(void) {
    changes();
    for (volatile bool loops = rank == 0; loops;)
        mark_outside("ready");
}

/* Once the search no longer watches. */
static void changes_late(void) {
    if (race() == size - 1)
        put("log", "a", 1);
}

/* The test does its part once "ready" is there. */
static void appends_meanwhile(void) {
    put("log", "a", 100);
    for (mark_outside("ready"); !is_marked_outside("go");)
        continue;
}

static void reads_meanwhile(void) {
    assert(number_in("input") > 0);
    if (race() == size - 1)
        for (mark_outside("ready"); !is_marked_outside("go");)
            continue;
}

static void reads(void) {
    long limit = number_in("input");
    int first = race();
    assert(first != 1 || (limit == 100 && access("stop", F_OK) != 0));
}

/* What rank 1 has opened and mapped must show what rank 0 writes later. */
static void maps(void) {
    int file = open("input", rank == 0 ? O_RDWR : O_RDONLY);
    char *bytes = rank == 0 ? NULL : mmap(NULL, 4, PROT_READ, MAP_SHARED, file, 0), first;
    MPI_Barrier(WORLD);
    race();
    if (rank == 0)
        (*(char *)mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0))++;
    MPI_Barrier(WORLD);
    assert(read(file, &first, 1) == 1 && first == '2' && (!bytes || *bytes == '2'));
}

static void redirects(void) {
    char name[32];
    snprintf(name, sizeof name, "out.%d", rank);
    assert(freopen(name, "a", stdout));
    printf("before\n");
    race();
    printf("after\n");
}

static void runs_commands(void) {
    char line[32] = "";
    if (!race())
        return;
    put("made", "w", 7);
    assert(system("mkdir -p a/b && cp made a/b/copy && cat input >> log && mv input a && sed -i s/7/8/ made") == 0);
    assert(system("cd a && printf '#!/bin/sh\\nls' > list && chmod +x list && env -i ./list > ../listed") == 0);
    FILE *pipe = popen("cat a/input; rm -r a/b", "r");
    assert(pipe && fgets(line, sizeof line, pipe) && pclose(pipe) == 0 && strcmp(line, "100\n") == 0);
    assert(number_in("made") == 8 && access("a/b", F_OK) != 0);
}

static void runs_argument(void) {
    if (race())
        assert(system(arguments[0]) == 0); /* runs_argument */
}

static void goes_past_library(void) {
    long result = SYS_unlink;
    __asm__ volatile("syscall; nop" : "+a"(result) : "D"("input") : "rcx", "r11", "memory"); /* goes_past_library */
}

static void connects(void) {
    struct sockaddr_in address = {
        AF_INET, htons((uint16_t)strtol(arguments[0], NULL, 10)), {htonl(INADDR_LOOPBACK)}, ""};
    int end = socket(AF_INET, SOCK_STREAM, 0);
    if (race())
        assert(connect(end, (struct sockaddr *)&address, sizeof address) == 0); /* connects */
}

static void prints_what_is_random(void) {
    char file[] = "XXXXXX", folder[] = "XXXXXX";
    long drawn = 0;
    FILE *source = fopen("/dev/urandom", "r");
    assert(source && fread(&drawn, sizeof drawn, 1, source) == 1 && mkstemp(file) >= 0 && mkdtemp(folder));
    assert(remove(file) == 0 && remove(folder) == 0);
    race();
    SAY("%lx %s %s", drawn, file, folder);
}

static void has_own_descriptors(void) {
    char name[32], text[32] = "";
    snprintf(name, sizeof name, "out.%d", rank);
    int file = open(name, O_RDWR | O_CREAT, 0666), lowest = file, ends[2];
    assert(dup2(file, 200) == 200 && close(file) == 0 && pipe(ends) == 0 && write(ends[1], &rank, 1) == 1);
    MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MAX, WORLD);
    assert(lowest == file && dprintf(200, "%d", rank) == 1);
    if (rank == 1)
        closefrom(3);
    MPI_Barrier(WORLD);
    race();
    assert(rank == 1 ? write(200, "", 1) < 0 && errno == EBADF : read(ends[0], text, 9) == 1 && *text == rank);
    assert(number_in(name) == rank);
}

static void meets_own_limit(void) {
    struct rlimit limit;
    int count = 0;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 300 + (rlim_t)rank;
    assert(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    for (int file; (file = open("input", O_RDONLY)) >= 0; count++)
        assert(file < FD_SETSIZE);
    assert(errno == EMFILE && count == 297 + rank);
    MPI_Barrier(WORLD);
}

/* The end of one rank flushes none of another's streams. */
static void keeps_own_buffers(void) {
    struct stat status;
    FILE *file = rank == 0 ? fopen("buffered", "w") : NULL;
    assert(!file || fputs("text", file) >= 0);
    MPI_Barrier(WORLD);
    if (rank > 0)
        fflush(NULL);
    MPI_Barrier(WORLD);
    assert(stat("buffered", &status) == 0 && status.st_size == 0);
    MPI_Barrier(WORLD);
}

static void measures(void) {
    struct stat status;
    assert(stat("input", &status) == 0 && status.st_size == 4);
    race();
}

static void reopens(void) {
    char link[32];
    if (!race())
        return;
    snprintf(link, sizeof link, "/proc/self/fd/%d", open("log", O_WRONLY | O_APPEND));
    assert(number_in(link) == 1 && system("(echo 7 > /dev/stdout) >> input") == 0);
    put("/dev/stdout", "w", 8);
}

static void writes_to_inherited(void) {
    if (race())
        assert(write(9, "2\n", 2) == 2); /* writes_to_inherited */
}

static void leaves_filter_open(void) {
    if (race())
        fputs("2\n1\n", popen("exec > input; sleep 1.2; sort", "w"));
}

static void is_denied(void) {
    assert(!fopen("read-only", "a") && errno == EACCES && !fopen("closed/new", "w") && errno == EACCES);
    assert(mkdir("sealed", 0777) == 0 && close(creat("sealed/file", 0400)) == 0 && chmod("sealed", 0500) == 0);
    assert(!fopen("sealed/other", "w") && chmod("read-only", 0600) == 0);
    put("read-only", "a", 2);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(changes),
                                     SCENARIO(changes_and_fails),
                                     SCENARIO(changes_and_loops),
                                     SCENARIO(changes_late),
                                     SCENARIO(appends_meanwhile),
                                     SCENARIO(reads_meanwhile),
                                     SCENARIO(reads),
                                     SCENARIO(maps),
                                     SCENARIO(redirects),
                                     SCENARIO(runs_commands),
                                     SCENARIO(runs_argument),
                                     SCENARIO(goes_past_library),
                                     SCENARIO(connects),
                                     SCENARIO(prints_what_is_random),
                                     SCENARIO(has_own_descriptors),
                                     SCENARIO(meets_own_limit),
                                     SCENARIO(keeps_own_buffers),
                                     SCENARIO(measures),
                                     SCENARIO(reopens),
                                     SCENARIO(writes_to_inherited),
                                     SCENARIO(leaves_filter_open),
                                     SCENARIO(is_denied),
                                     {0}});
}
