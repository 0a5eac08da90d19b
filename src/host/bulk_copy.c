/* A page fault takes longer than copying the page does. So a target's new pages are asked for in one call; and where
 * the source has never been touched either, both hold zeroes and stay as they are. */
#include "host/bulk_copy.h"

#include "base/alloc.h"
#include "host/files/descriptors.h"
#include "host/heaps.h"
#include "host/mappings.h"
#include "host/pages.h"

#include <string.h>

enum { BYTES_AT_ONCE = 2 << 20, WORTH_POPULATING = 4 * MV_PAGE, MOST_UNASKED = 64 };

/* Some bytes, and the kernel's record of each of their pages. */
typedef struct survey {
    char *start;
    uint64_t pages[BYTES_AT_ONCE / MV_PAGE + 1];
} survey;

static struct {
    int page_map;
    bool is_heap_remapped;
    int unasked, pause; /* while all pages turn out to be in use, ever more short copies go by without asking */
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

/* What the kernel cannot vouch for counts as touched. */
static void take_survey(survey *taken, const char *start, size_t bytes) {
    size_t count = ((uintptr_t)start % MV_PAGE + bytes + MV_PAGE - 1) / MV_PAGE;
    taken->start = (char *)start;
    if (!mv_is_plain_heap(start, bytes) || !mv_page_map_read(bulk.page_map, start, count, taken->pages))
        memset(taken->pages, 0xff, count * sizeof *taken->pages);
}

/* The end of the bytes from `at` on, up to `end`, whose pages are all touched or all not. */
static size_t stretch(const survey *taken, size_t at, size_t end, bool *is_touched) {
    size_t head = (uintptr_t)taken->start % MV_PAGE, page = (head + at) / MV_PAGE;
    *is_touched = mv_page_is_touched(taken->pages[page]);
    for (page++; page * MV_PAGE < head + end && mv_page_is_touched(taken->pages[page]) == *is_touched;)
        page++;
    return MV_MIN(page * MV_PAGE - head, end);
}

static bool is_all_touched(const survey *taken, size_t bytes) {
    bool is_touched;
    return stretch(taken, 0, bytes, &is_touched) == bytes && is_touched;
}

static bool is_zeroes(const char *start, size_t bytes) {
    return start[0] == 0 && memcmp(start, start + 1, bytes - 1) == 0;
}

/* A page that has only been read counts as touched, and holds zeroes all the same. */
static void copy_to_new_pages(char *to, const char *from, size_t bytes) {
    while (bytes > MV_PAGE && is_zeroes(from + bytes - MV_PAGE, MV_PAGE))
        bytes -= MV_PAGE;
    if (is_zeroes(from, bytes))
        return;
    if (bytes >= WORTH_POPULATING)
        mv_populate(to, bytes);
    memcpy(to, from, bytes);
}

/* Of the surveyed bytes, those from `at` to `end`. */
static void copy_stretch(size_t at, size_t end, bool has_data) {
    for (size_t next; at < end; at = next) {
        bool is_touched;
        next = stretch(&bulk.to, at, end, &is_touched);
        if (has_data && is_touched)
            memcpy(bulk.to.start + at, bulk.from.start + at, next - at);
        else if (has_data)
            copy_to_new_pages(bulk.to.start + at, bulk.from.start + at, next - at);
        else if (is_touched)
            memset(bulk.to.start + at, 0, next - at);
    }
}

static void copy_by_survey(char *to, const char *from, size_t bytes) {
    take_survey(&bulk.to, to, bytes);
    take_survey(&bulk.from, from, bytes);
    if (!is_all_touched(&bulk.to, bytes) || !is_all_touched(&bulk.from, bytes))
        bulk.pause = 0;
    for (size_t at = 0, next; at < bytes; at = next) {
        bool has_data;
        next = stretch(&bulk.from, at, bytes, &has_data);
        copy_stretch(at, next, has_data);
    }
}

void mv_bulk_copy(void *to, const void *from, size_t bytes) {
    bool overlap = (uintptr_t)to - (uintptr_t)from < bytes || (uintptr_t)from - (uintptr_t)to < bytes;
    bool has_heap = mv_is_plain_heap(to, bytes) || mv_is_plain_heap(from, bytes);
    if (!overlap && has_heap && (bytes >= BYTES_AT_ONCE || --bulk.unasked < 0)) {
        bulk.pause = MV_MIN(2 * bulk.pause + 1, MOST_UNASKED);
        for (size_t done = 0; done < bytes; done += BYTES_AT_ONCE)
            copy_by_survey((char *)to + done, (const char *)from + done, MV_MIN(bytes - done, (size_t)BYTES_AT_ONCE));
        bulk.unasked = bulk.pause;
    } else {
        memmove(to, from, bytes);
    }
}
