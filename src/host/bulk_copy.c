/* A page fault takes longer than copying the page does. So a target's new pages are asked for in one call; and where
 * the source has never been touched either, both hold zeroes and stay as they are. */
#include "host/bulk_copy.h"

#include "base/alloc.h"
#include "base/kernel.h"
#include "host/files/descriptors.h"
#include "host/heaps.h"
#include "host/mappings.h"
#include "host/pages.h"

#include <string.h>
#include <sys/mman.h>

enum { PAGES_AT_ONCE = 512, WORTH_POPULATING = 4 * MV_PAGE, MOST_UNASKED = 64 };

/* Some bytes, and the kernel's record of each of their pages. */
typedef struct survey {
    char *start;
    uint64_t pages[PAGES_AT_ONCE + 1];
} survey;

static struct {
    int page_map;
    bool is_heap_remapped;
    int unasked, pause; /* while targets turn out to be in use, ever more copies go by without asking */
    survey to, from;
} bulk;

static void note_remapping(mv_range range) {
    bulk.is_heap_remapped |= mv_heaps_hold(range.start, 1);
}

void mv_bulk_copy_start(void) {
    int opened = mv_page_map_open();
    bulk.page_map = opened < 0 ? opened : mv_keep_descriptor(opened);
    mv_after_remapping = note_remapping;
}

bool mv_is_plain_heap(const void *start, size_t bytes) {
    return mv_heaps_hold(start, bytes) && !bulk.is_heap_remapped;
}

static bool take_survey(survey *taken, const char *start, size_t bytes) {
    size_t count = ((uintptr_t)start % MV_PAGE + bytes + MV_PAGE - 1) / MV_PAGE;
    taken->start = (char *)start;
    return mv_is_plain_heap(start, bytes) && mv_page_map_read(bulk.page_map, start, count, taken->pages);
}

/* The end of the bytes from `at` on, up to `end`, whose pages are all touched or all not. */
static size_t stretch(const survey *taken, size_t at, size_t end, bool *is_touched) {
    size_t head = (uintptr_t)taken->start % MV_PAGE, page = (head + at) / MV_PAGE;
    *is_touched = mv_page_is_touched(taken->pages[page]);
    for (page++; page * MV_PAGE < head + end && mv_page_is_touched(taken->pages[page]) == *is_touched;)
        page++;
    return MV_MIN(page * MV_PAGE - head, end);
}

/* Of the surveyed target, from `at` to `end`. Without a source it is cleared. */
static void fill(const char *source, size_t at, size_t end) {
    for (size_t next; at < end; at = next) {
        bool is_touched;
        next = stretch(&bulk.to, at, end, &is_touched);
        char *start = bulk.to.start + at;
        size_t head = (uintptr_t)start % MV_PAGE;
        if (source && !is_touched && next - at >= WORTH_POPULATING)
            MV_KERNEL(madvise, start - head, head + next - at, MADV_POPULATE_WRITE);
        if (source)
            memcpy(start, source + at, next - at);
        else if (is_touched)
            memset(start, 0, next - at);
    }
}

/* False, and no effect, if the target has no new pages. */
static bool copy_into_new_pages(char *to, const char *from, size_t bytes) {
    bool is_touched = true;
    if (!take_survey(&bulk.to, to, bytes) || (stretch(&bulk.to, 0, bytes, &is_touched) == bytes && is_touched))
        return false;
    bool is_known = take_survey(&bulk.from, from, bytes);
    for (size_t at = 0, next; at < bytes; at = next) {
        next = is_known ? stretch(&bulk.from, at, bytes, &is_touched) : bytes;
        fill(is_known && !is_touched ? NULL : from, at, next);
    }
    return true;
}

void mv_bulk_copy(void *to, const void *from, size_t bytes) {
    size_t done = 0;
    bool overlap = (uintptr_t)to - (uintptr_t)from < bytes || (uintptr_t)from - (uintptr_t)to < bytes;
    if (!overlap && mv_is_plain_heap(to, bytes) && --bulk.unasked < 0) {
        for (size_t part; done < bytes; done += part) {
            part = MV_MIN(bytes - done, (size_t)PAGES_AT_ONCE * MV_PAGE);
            if (!copy_into_new_pages((char *)to + done, (const char *)from + done, part))
                break;
        }
        bulk.unasked = bulk.pause = done > 0 ? 0 : MV_MIN(2 * bulk.pause + 1, MOST_UNASKED);
    }
    memmove((char *)to + done, (const char *)from + done, bytes - done);
}
