#include "cli/verdict/pouring.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef bool range_action(int from, int to, off_t start, off_t end);

static bool copy_to_position(int from, int to, off_t start, off_t end) {
    static char block[1 << 20];
    while (start < end) {
        ssize_t got = pread(from, block, (size_t)MIN(end - start, (off_t)sizeof block), start);
        ssize_t written = got > 0 ? write(to, block, (size_t)got) : -1;
        if (written <= 0)
            return false;
        start += written;
    }
    return true;
}

static bool copy(int from, int to, off_t start, off_t end) {
    return lseek(to, start, SEEK_SET) >= 0 && copy_to_position(from, to, start, end);
}

/* Where no hole can be punched, zeros go over what `to` holds. */
static bool clear(int from, int to, off_t start, off_t end) {
    if (fallocate(to, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, end - start) == 0)
        return true;
    while ((start = lseek(to, start, SEEK_DATA)) >= 0 && start < end) {
        off_t hole = lseek(to, start, SEEK_HOLE);
        if (hole < 0 || !copy(from, to, start, MIN(hole, end)))
            return false;
        start = hole;
    }
    return start >= 0 || errno == ENXIO;
}

static bool reserve(int from, int to, off_t start, off_t end) {
    (void)from;
    return fallocate(to, FALLOC_FL_KEEP_SIZE, start, end - start) == 0;
}

/* `for_holes` may be NULL. */
static bool for_each_range(const char *path, int to, range_action *for_data, range_action *for_holes) {
    int from = open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return false;
    bool is_done = true;
    for (off_t at = 0, size = lseek(from, 0, SEEK_END); is_done && at < size;) {
        off_t hole = lseek(from, at, SEEK_HOLE), end = hole == at ? lseek(from, at, SEEK_DATA) : hole;
        end = end < 0 && errno == ENXIO ? size : end;
        range_action *action = hole == at ? for_holes : for_data;
        is_done = end > at && (!action || action(from, to, at, end));
        at = end;
    }
    close(from);
    return is_done;
}

bool mv_pour(const char *from, int to) {
    struct stat status;
    return stat(from, &status) == 0 && for_each_range(from, to, copy, clear) && ftruncate(to, status.st_size) == 0;
}

bool mv_pour_tail(const char *from, off_t start, int to) {
    int file = open(from, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_done = copy_to_position(file, to, start, lseek(file, 0, SEEK_END));
    close(file);
    return is_done;
}

bool mv_reserve_for(const char *from, int to) {
    return for_each_range(from, to, reserve, NULL);
}

bool mv_reserve_for_tail(const char *from, off_t start, int to) {
    struct stat status;
    return stat(from, &status) == 0 &&
           fallocate(to, FALLOC_FL_KEEP_SIZE, lseek(to, 0, SEEK_END), status.st_size - start) == 0;
}
