/* From /proc/self/pagemap, because mincore does not tell a page that is swapped out from one that is new. The calls go
 * straight to the kernel, so that none counts as the program's. */
#include "host/pages.h"

#include "base/alloc.h"
#include "base/kernel.h"
#include "base/region.h"

#include <fcntl.h>
#include <sys/resource.h>

enum { BATCH = 4096 };

int mv_page_map_open(void) {
    return (int)MV_KERNEL(open, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
}

bool mv_page_map_read(int map, const void *first, size_t count, uint64_t *records) {
    size_t bytes = count * sizeof *records;
    return MV_KERNEL(pread64, map, records, bytes, (uintptr_t)first / MV_PAGE * sizeof *records) == (long)bytes;
}

void mv_each_touched_page(mv_range range, void (*visit)(size_t offset, void *argument), void *argument) {
    static uint64_t *entries; /* not among mpiverse's data, which may be read-only for the kernel */
    size_t room = BATCH * sizeof *entries;
    entries = entries ? entries : mv_reserve(&room);
    int map = mv_page_map_open();
    size_t pages = range.bytes / MV_PAGE;
    for (size_t done = 0; done < pages; done += BATCH) {
        size_t count = MV_MIN(pages - done, BATCH);
        bool known = mv_page_map_read(map, range.start + done * MV_PAGE, count, entries);
        for (size_t i = 0; i < count; i++)
            if (!known || mv_page_is_touched(entries[i]))
                visit((done + i) * MV_PAGE, argument);
    }
    if (map >= 0)
        MV_KERNEL(close, map);
}

long mv_page_faults(void) {
    struct rusage usage;
    MV_KERNEL(getrusage, RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}
