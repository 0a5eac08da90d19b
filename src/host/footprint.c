/* The calls go straight to the kernel, so that none counts as the program's. */
#include "host/footprint.h"

#include "host/folding.h"
#include "host/heaps.h"
#include "host/pages.h"
#include "host/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ROOM = 256 };

static volatile bool has_written_file; /* since the last footprint */

void mv_note_written_file(void) {
    has_written_file = true;
}

/* Returns the descriptor that it has used, which was the lowest free one. */
static long read_text(const char *path, char *text) {
    long descriptor = syscall(SYS_open, path, O_RDONLY | O_CLOEXEC);
    long length = syscall(SYS_read, descriptor, text, ROOM - 1);
    text[MV_MAX(length, 0L)] = '\0';
    syscall(SYS_close, descriptor);
    return descriptor;
}

size_t mv_resident_bytes(void) {
    char text[ROOM], *rest = text;
    read_text("/proc/self/statm", text);
    strtoul(rest, &rest, 10);
    size_t resident = strtoul(rest, &rest, 10), shared = strtoul(rest, &rest, 10);
    return (resident - MV_MIN(shared, resident)) * MV_PAGE;
}

mv_footprint mv_host_footprint(size_t own_writes) {
    static long first_free = -1;
    static size_t before;
    char text[ROOM];
    long lowest_free = read_text("/proc/thread-self/io", text);
    const char *field = strstr(text, "wchar:");
    size_t written = field ? strtoul(field + strlen("wchar:"), NULL, 10) : 0;
    written -= MV_MIN(own_writes, written);
    bool has_only_printed = lowest_free == first_free && !has_written_file;
    has_written_file = false;
    mv_footprint now = {mv_resident_bytes(), has_only_printed && written > before ? written - before : 0};
    first_free = first_free < 0 ? lowest_free : first_free;
    before = written;
    return now;
}

size_t mv_host_data_bytes(void) {
    size_t globals = 0;
    int count;
    const mv_image *images = mv_images(&count);
    for (const mv_image *image = images; image < images + count; image++)
        for (int i = 0; image->own && i < image->data_count; i++)
            globals += image->data[i].bytes;
    return globals * (size_t)mv_process_count() + mv_heaps_bytes(-1) + mv_folded_bytes();
}
