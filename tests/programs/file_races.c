/* Ranks that share files. "data" holds 64 bytes at the start. With the argument "ordered", a barrier stands at each
 * maybe_order; the lines that race without it are marked. */
#include "tests/programs/scenario.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void maybe_order(void) {
    if (arguments[0])
        MPI_Barrier(WORLD);
}

static void rewritten(void) {
    char text[8];
    FILE *file = rank == 1 ? fopen("data", "w") : NULL; /* rewritten */
    assert(!file || fclose(file) == 0);
    maybe_order();
    file = rank == 0 ? fopen("data", "r") : NULL;
    if (file && !fgets(text, sizeof text, file)) /* rewritten */
        fclose(file);
}

static void overlapping(void) {
    int file = open("data", O_RDWR);
    if (rank == 0)
        assert(pwrite(file, "12345678", 8, 16) == 8); /* overlapping */
    maybe_order();
    if (rank == 1)
        assert(pwrite(file, "12345678", 8, 23) == 8); /* overlapping */
}

/* The seek fetches the block, and the record comes from the buffer. */
static void record_of_neighbour(void) {
    char record[8];
    FILE *file = fopen("data", "r+");
    if (rank == 1)
        assert(pwrite(fileno(file), "12345678", 8, 32) == 8); /* record_of_neighbour */
    maybe_order();
    if (rank == 0)
        assert(fseek(file, 32, SEEK_SET) == 0 && fread(record, 8, 1, file) == 1); /* record_of_neighbour */
}

static void folder_used_early(void) {
    if (rank == 0)
        mkdir("out", 0777); /* folder_used_early */
    maybe_order();
    if (rank == 1)
        close(creat("out/1", 0666)); /* folder_used_early */
}

static void removed_early(void) {
    if (rank == 0)
        close(open("data", O_RDONLY)); /* removed_early */
    maybe_order();
    if (rank == 1)
        unlink("data"); /* removed_early */
}

static void first_one_wins(void) {
    if (rank == 0)
        close(open("claim", O_WRONLY | O_CREAT | O_EXCL, 0666)); /* first_one_wins */
    maybe_order();
    if (rank == 1)
        open("claim", O_RDWR | O_CREAT | O_EXCL, 0666); /* first_one_wins */
}

static void listed_early(void) {
    struct dirent **entries;
    if (rank == 0)
        assert(scandir(".", &entries, NULL, NULL) > 0); /* listed_early */
    maybe_order();
    if (rank == 1)
        close(creat("new", 0666)); /* listed_early */
}

static void globbed_early(void) {
    glob_t found;
    if (rank == 0)
        glob("*.part", 0, NULL, &found); /* globbed_early */
    maybe_order();
    if (rank == 1)
        close(creat("1.part", 0666)); /* globbed_early */
}

static void measured_early(void) {
    struct stat status;
    if (rank == 0)
        assert(stat("data", &status) == 0); /* measured_early */
    maybe_order();
    if (rank == 1)
        assert(truncate("data", 8) == 0); /* measured_early */
}

static void told_of_end(void) {
    FILE *file = fopen("data", "a");
    if (rank == 0)
        assert(ftell(file) >= 64); /* told_of_end */
    maybe_order();
    if (rank == 1)
        assert(write(fileno(file), "\n", 1) == 1); /* told_of_end */
}

static void mapped_early(void) {
    int file = open("data", O_RDWR);
    if (rank == 0)
        assert(mmap(NULL, 64, PROT_READ, MAP_SHARED, file, 0) != MAP_FAILED); /* mapped_early */
    maybe_order();
    if (rank == 1)
        assert(pwrite(file, "1", 1, 9) == 1); /* mapped_early */
}

static void counted_in_mapping(void) {
    char *mapped = mmap(NULL, 64, PROT_READ | PROT_WRITE, MAP_SHARED, open("data", O_RDWR), 0);
    mapped[8 + rank] = 'x';
    if (rank == 0)
        mapped[0]++; /* counted_in_mapping */
    maybe_order();
    if (rank == 1)
        mapped[0] += 2; /* counted_in_mapping */
}

static void handed_on_in_mapping(void) {
    volatile char *mapped = mmap(NULL, 64, PROT_READ | PROT_WRITE, MAP_SHARED, open("data", O_RDWR), 0);
    while (rank == 1 && mapped[1] != 'x')
        usleep(1);
    mapped[0]++;
    mapped[1] = 'x';
}

static void link_followed(void) {
    assert(rank == 1 || symlink(".", "here") == 0);
    MPI_Barrier(WORLD);
    if (rank == 0)
        close(open("here/data", O_RDONLY)); /* link_followed */
    maybe_order();
    if (rank == 1)
        unlink("here"); /* link_followed */
}

static void awaited(void) {
    if (rank == 1)
        close(creat("flag", 0666)); /* awaited */
    maybe_order();
    while (rank == 0 && access("flag", F_OK) != 0) /* awaited */
        usleep(1000);
}

static void end_sought(void) {
    int file = open("data", O_WRONLY);
    if (rank == 0)
        assert(pwrite(file, "1", 1, 64) == 1); /* end_sought */
    maybe_order();
    if (rank == 1)
        lseek(file, 0, SEEK_END); /* end_sought */
}

static void written_by_command(void) {
    char byte;
    if (rank == 0)
        assert(system("echo new > data") == 0); /* written_by_command */
    maybe_order();
    if (rank == 1)
        assert(read(open("data", O_RDONLY), &byte, 1) >= 0); /* written_by_command */
}

/* A broadcast does not tell its root of anything. */
static void behind_broadcast(void) {
    char byte = 0;
    if (rank == 1)
        assert(write(open("data", O_WRONLY), "1", 1) == 1); /* behind_broadcast */
    MPI_Bcast(&byte, 1, MPI_CHAR, arguments[0] ? 1 : 0, WORLD);
    if (rank == 0)
        assert(read(open("data", O_RDONLY), &byte, 1) == 1); /* behind_broadcast */
}

static void under_shared_locks(void) {
    int file = open("data", O_RDWR);
    assert(flock(file, arguments[0] ? LOCK_EX : LOCK_SH) == 0);
    assert(write(file, "1", 1) == 1); /* under_shared_locks */
    close(file);
}

static void trusts_its_look(void) {
    if (access("out", F_OK) != 0)
        assert(mkdir("out", 0777) == 0);
}

/* The rest are right as they are. */

static void lists_other_names(void) {
    glob_t found;
    char name[32];
    assert(glob("dat*", 0, NULL, &found) == 0 && found.gl_pathc == 1 && system("ls > /dev/null") == 0);
    snprintf(name, sizeof name, "result.%d", rank);
    close(creat(name, 0666));
}

static void commands_lock(void) {
    assert(system("flock lock sh -c 'tr .0-8 0-9 < data > next && mv next data'") == 0);
}

static void own_records(void) {
    char record[8];
    FILE *file = fopen("data", "r+");
    assert(fseek(file, 8L * rank, SEEK_SET) == 0 && fread(record, 8, 1, file) == 1);
    memset(record, '0' + rank, sizeof record);
    assert(fseek(file, 8L * rank, SEEK_SET) == 0 && fwrite(record, 8, 1, file) == 1 && fclose(file) == 0);
}

static void all_do_the_same(void) {
    struct stat status;
    char name[32];
    remove("data");
    if (stat("out", &status) != 0)
        mkdir("out", 0777);
    snprintf(name, sizeof name, "out/%d", rank);
    int own = creat(name, 0666), common = creat("out/common", 0666),
        log = open("log", O_WRONLY | O_CREAT | O_APPEND, 0666);
    assert(own >= 0 && dprintf(log, "line\n") == 5 && system("mkdir -p more/below && echo line >> log") == 0);
    MPI_Barrier(WORLD);
    assert(pwrite(common, "x", 1, rank) == 1);
}

/* These assume that the rank which the argument names comes first. */
static int favourite(void) {
    return (int)strtol(arguments[0], NULL, 10);
}

static void trusts_appends(void) {
    int log = open("log", O_RDWR | O_CREAT | O_APPEND, 0666);
    char first;
    assert(write(log, &(char){(char)rank}, 1) == 1);
    MPI_Barrier(WORLD);
    assert(pread(log, &first, 1, 0) == 1 && (favourite() < 0 || first == favourite()));
}

static void trusts_mkdir(void) {
    assert(mkdir("out", 0777) == 0 || rank != favourite());
}

static void trusts_unlink(void) {
    assert(unlink("data") == 0 || rank != favourite());
}

static void trusts_stores(void) {
    char *data = mmap(NULL, 64, PROT_READ | PROT_WRITE, MAP_SHARED, open("data", O_RDWR), 0);
    MPI_Barrier(WORLD);
    data[rank] = 'x';
    assert(rank != favourite() || data[(rank + 1) % size] == '.');
}

static void take_lock(int file, int command, short type, off_t start, off_t length) {
    assert(fcntl(file, command, &(struct flock){type, SEEK_SET, start, length, 0}) == 0);
}

static void count(int file) {
    char byte;
    assert(pread(file, &byte, 1, 0) == 1);
    byte++;
    assert(pwrite(file, &byte, 1, 0) == 1);
}

/* Were the lock the process's, another rank would come in while this one waits. */
static void turns(void) {
    int file = open("data", O_RDWR);
    take_lock(file, F_SETLKW, F_WRLCK, 0, rank == 1 ? 0 : 1);
    char before, after;
    assert(pread(file, &before, 1, 0) == 1);
    usleep(1000);
    assert(pread(file, &after, 1, 0) == 1 && before == after);
    count(file);
    close(file);
}

static void turns_by_trying(void) {
    int file = open("data", O_RDWR);
    while (lockf(file, F_TLOCK, 0) != 0)
        continue;
    usleep(1000);
    count(file);
    assert(lockf(file, F_ULOCK, 0) == 0);
}

static void locks_apart(void) {
    int file = open("data", O_RDWR);
    assert(flock(file, LOCK_SH | LOCK_NB) == 0);
    take_lock(file, F_SETLK, F_WRLCK, rank, 1);
    MPI_Barrier(WORLD);
}

static void election(void) {
    int has_won = flock(open("data", O_RDONLY), LOCK_EX | LOCK_NB) == 0, winners;
    MPI_Allreduce(&has_won, &winners, 1, MPI_INT, MPI_SUM, WORLD);
    assert(winners == 1);
    SAY("%d", has_won);
}

static void trusts_its_try(void) {
    int file = open("data", O_RDONLY);
    assert(flock(file, rank == 0 ? LOCK_EX : LOCK_EX | LOCK_NB) == 0); /* trusts_its_try */
    close(file);
}

static void lock_held_in_barrier(void) {
    flock(open("data", O_RDONLY), LOCK_EX); /* lock_held_in_barrier */
    MPI_Barrier(WORLD);
}

static void after_finalize(void) {
    if (rank == 0)
        assert(unlink("flag") == 0);
}

static void across_finalize(void) {
    if (rank == size - 1)
        close(creat("flag", 0666));
    atexit(after_finalize);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(rewritten),
                                     SCENARIO(overlapping),
                                     SCENARIO(record_of_neighbour),
                                     SCENARIO(folder_used_early),
                                     SCENARIO(removed_early),
                                     SCENARIO(first_one_wins),
                                     SCENARIO(listed_early),
                                     SCENARIO(globbed_early),
                                     SCENARIO(measured_early),
                                     SCENARIO(told_of_end),
                                     SCENARIO(mapped_early),
                                     SCENARIO(counted_in_mapping),
                                     SCENARIO(handed_on_in_mapping),
                                     SCENARIO(link_followed),
                                     SCENARIO(trusts_its_look),
                                     SCENARIO(lists_other_names),
                                     SCENARIO(commands_lock),
                                     SCENARIO(awaited),
                                     SCENARIO(end_sought),
                                     SCENARIO(written_by_command),
                                     SCENARIO(behind_broadcast),
                                     SCENARIO(under_shared_locks),
                                     SCENARIO(own_records),
                                     SCENARIO(all_do_the_same),
                                     SCENARIO(trusts_appends),
                                     SCENARIO(trusts_mkdir),
                                     SCENARIO(trusts_unlink),
                                     SCENARIO(trusts_stores),
                                     SCENARIO(turns),
                                     SCENARIO(turns_by_trying),
                                     SCENARIO(locks_apart),
                                     SCENARIO(election),
                                     SCENARIO(trusts_its_try),
                                     SCENARIO(lock_held_in_barrier),
                                     SCENARIO(across_finalize),
                                     {0}});
}
