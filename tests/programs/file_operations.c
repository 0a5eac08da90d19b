/* Does seeded random things to the files of its folder, and prints what comes of each. Arguments: a seed and a count.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SLOTS = 4, ROOM = 256 };

static int slots[SLOTS] = {-1, -1, -1, -1};

static int draw(int count) {
    return (int)(random() % count);
}

static const char *any_path(char *room) {
    static const char *const folders[] = {"", "", "", "./", "d/", "d/", "e/", "d/e/", "to_d/", "d/e/../"};
    static const char *const names[] = {"a", "a", "b", "b", "c", "d", "e", "f", "to_a", "twin"};
    const char *folder = folders[draw(10)];
    snprintf(room, ROOM, "%s%s", folder, names[draw(10)]);
    return room;
}

/* Where two errors apply, either may be given. */
static void say(const char *what, const char *path, long result) {
    printf("%s %s: %ld%s\n", what, path, result, result < 0 && errno == EEXIST ? " exists" : "");
}

static void show_status(const char *path, int result, const struct stat *status) {
    if (result != 0)
        say("status", path, result);
    else if (S_ISDIR(status->st_mode)) /* an open one that has been removed does not keep its mode */
        printf("status %s: %o\n", path, *path ? status->st_mode : S_IFDIR);
    else
        printf("status %s: %o %ld\n", path, status->st_mode, status->st_size);
}

static void list(const char *path) {
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    say("list", path, count);
    for (int i = 0; i < count; i++)
        printf("  %s %d\n", entries[i]->d_name, entries[i]->d_type);
}

static void reopen(int *slot, const char *path) {
    static const int accesses[] = {O_RDONLY, O_WRONLY, O_RDWR, O_RDWR};
    static const int others[] = {0, 0, O_CREAT, O_CREAT | O_TRUNC, O_CREAT | O_EXCL, O_CREAT | O_APPEND, O_APPEND};
    int access = accesses[draw(4)], flags = access | (access == O_RDONLY ? 0 : others[draw(7)]);
    close(*slot);
    *slot = open(path, flags, 0640);
    printf("%o ", flags);
    say("open", path, *slot < 0 ? -1 : fcntl(*slot, F_GETFL) & (O_ACCMODE | O_APPEND));
}

static void change_through_map(int descriptor) {
    struct stat status;
    char *bytes = fstat(descriptor, &status) == 0 && status.st_size > 0
                      ? mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                      : MAP_FAILED;
    say("map", "", bytes == MAP_FAILED ? -1 : bytes[0]++);
    if (bytes != MAP_FAILED)
        munmap(bytes, 1);
}

static void on_descriptor(int descriptor, int step) {
    char text[ROOM] = "";
    struct stat status;
    switch (draw(9)) {
    case 0:
    case 1:
        say("write", "", dprintf(descriptor, "<%d>", step));
        break;
    case 2:
        say("read", text, read(descriptor, text, 6));
        break;
    case 3:
        say("pread", text, pread(descriptor, text, ROOM - 1, 0));
        break;
    case 4:
        say("pwrite", "", pwrite(descriptor, "#", 1, draw(12)));
        break;
    case 5:
        say("ftruncate", "", ftruncate(descriptor, draw(12)));
        break;
    case 6:
        say("fchmod", "", fchmod(descriptor, 0700 + (mode_t)draw(64)));
        break;
    case 7:
        change_through_map(descriptor);
        break;
    default:
        show_status("", fstat(descriptor, &status), &status);
    }
}

static void on_names(const char *path, const char *other) {
    switch (draw(12)) {
    case 0:
    case 1:
    case 2:
        printf("%s ", other);
        say("rename", path, rename(other, path) == 0);
        break;
    case 3:
        say("link", path, link(other, path) == 0);
        break;
    case 4:
        say("symlink", path, symlink(strrchr(other, '/') ? strrchr(other, '/') + 1 : other, path));
        break;
    case 5:
    case 6:
        say("remove", path, remove(path) == 0);
        break;
    case 7:
    case 8:
        say("mkdir", path, mkdir(path, 0750));
        break;
    case 9:
        say("truncate", path, truncate(path, draw(12)));
        break;
    case 10:
        say("chmod", path, chmod(path, 0700 + (mode_t)draw(64)));
        break;
    default:
        list(path);
    }
}

static void take_step(int step) {
    char path[ROOM], other[ROOM];
    struct stat status;
    int *slot = &slots[draw(SLOTS)], kind = draw(10);
    any_path(path);
    errno = 0;
    if (kind < 3)
        reopen(slot, path);
    else if (kind < 6)
        on_descriptor(*slot, step);
    else if (kind < 9)
        on_names(path, any_path(other));
    else
        show_status(path, draw(2) ? stat(path, &status) : lstat(path, &status), &status);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    srandom((unsigned)strtol(argv[1], NULL, 10));
    for (int step = 0; step < strtol(argv[2], NULL, 10); step++)
        take_step(step);
    list(".");
    return MPI_Finalize();
}
