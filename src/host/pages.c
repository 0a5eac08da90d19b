/* From /proc/self/pagemap, because mincore does not tell a page that is swapped out from one that is new. The calls go
 * straight to the kernel, so that none counts as the program's. */
#include "host/pages.h"

#include "base/alloc.h"
#include "base/kernel.h"
#include "base/region.h"

#include <fcntl.h>
#include <sys/resource.h>

enum { BATCH = 4096 };
#define PRESENT_OR_SWAPPED (3ULL << 62)

void mv_each_touched_page(mv_range range, void (*visit)(size_t offset, void *argument), void *argument) {
    static uint64_t *entries; /* not among mpiverse's data, which may be read-only for the kernel */
    size_t room = BATCH * sizeof *entries;
    entries = entries ? entries : mv_reserve(&room);
    long map = MV_KERNEL(open, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    size_t pages = range.bytes / MV_PAGE, first = (uintptr_t)range.start / MV_PAGE;
    for (size_t done = 0; done < pages; done += BATCH) {
        size_t count = MV_MIN(pages - done, BATCH), bytes = count * sizeof *entries;
        bool known = MV_KERNEL(pread64, map, entries, bytes, (first + done) * sizeof *entries) == (long)bytes;
        for (size_t i = 0; i < count; i++)
            if (!known || entries[i] & PRESENT_OR_SWAPPED)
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
