#include "host/reset.h"

#include "base/children.h"
#include "base/kernel.h"
#include "base/region.h"
#include "host/files/descriptors.h"
#include "host/folding.h"
#include "host/globals.h"
#include "host/heaps.h"
#include "host/images.h"
#include "host/libc_streams.h"
#include "host/process.h"
#include "host/registers.h"
#include "host/stacks.h"
#include "host/unwatched.h"
#include "host/watch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_RANGES = 64,
    DESCRIPTORS_SEARCHED = 256,
    /* What leaks past a reset unnoticed, such as the C library's own mappings, lasts no longer than these allow. */
    MOST_RESETS = 20000,
    MOST_GROWTH_KIB = 1 << 20,
};

static struct {
    mv_range ranges[MOST_RANGES];
    int range_count;
    char *saved;
    int first_descriptor; /* that the program can open */
    unsigned long long loads;
    long page_faults, stirs, first_peak;
    int resets;
    unsigned growths;
    bool spoilt;
} checkpoint;

void mv_spoil_reset(void) {
    checkpoint.spoilt |= mv_running != NULL;
}

void mv_forbid_reset(void) {
    checkpoint.spoilt = true;
}

bool mv_reset_is_spoilt(void) {
    return checkpoint.spoilt;
}

/* Fills the gaps below the highest open descriptor, so that all that the program opens lie above it. */
static int first_free_descriptor(void) {
    int highest = DESCRIPTORS_SEARCHED, filler = -1;
    while (highest > STDERR_FILENO && fcntl(highest, F_GETFD) < 0) /* poll would overlook one with O_PATH */
        highest--;
    do
        filler = fcntl(highest, F_DUPFD_CLOEXEC, 0);
    while (filler >= 0 && filler < highest);
    for (int i = STDERR_FILENO + 1; i <= highest; i++)
        mv_spare_descriptor(i);
    return highest + 1;
}

static size_t add_range(mv_range range) {
    if (checkpoint.range_count == MOST_RANGES)
        mv_die("the runtimes have more than %d segments", MOST_RANGES);
    checkpoint.ranges[checkpoint.range_count] = range;
    checkpoint.range_count += range.bytes > 0;
    return range.bytes;
}

void mv_host_checkpoint(void) {
    mv_clears_stack = true;
    int count;
    const mv_image *images = mv_images(&count);
    size_t bytes = 0;
    for (const mv_image *image = images; image < images + count; image++) {
        for (int i = 0; image->resettable && i < image->data_count; i++)
            bytes += add_range(image->data[i]);
        bytes += image->resettable ? add_range(image->tls) : 0;
    }
    char *to = checkpoint.saved = mv_reserve(&bytes);
    checkpoint.first_descriptor = first_free_descriptor();
    checkpoint.loads = mv_images_ever_loaded();
    mv_folding_keep_apart(mv_process_count());
    mv_heaps_start(mv_process_count(), true);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (const mv_range *range = checkpoint.ranges; range < checkpoint.ranges + checkpoint.range_count;
         to += range++->bytes)
        mv_copy_unwatched(to, range->start, range->bytes);
}

bool mv_reset_has_descriptors(void) {
    return MV_KERNEL(fcntl, checkpoint.first_descriptor, F_GETFD) >= 0;
}

static bool close_descriptors(void) {
    return MV_KERNEL(close_range, checkpoint.first_descriptor, ~0U, 0) == 0;
}

bool mv_reset_outside(bool closes_descriptors) {
    return mv_images_ever_loaded() == checkpoint.loads && (!closes_descriptors || close_descriptors());
}

bool mv_host_reset(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    /* Who starts a child either waits for its exec, or has to copy the pages that it writes afterwards. */
    long stirs = usage.ru_minflt + usage.ru_nvcsw + usage.ru_nivcsw;
    if (stirs != checkpoint.stirs || checkpoint.spoilt)
        mv_end_children();
    checkpoint.stirs = stirs;
    checkpoint.first_peak = checkpoint.first_peak ? checkpoint.first_peak : usage.ru_maxrss;
    if (checkpoint.spoilt || mv_watch_is_looking || ++checkpoint.resets == MOST_RESETS ||
        usage.ru_maxrss > checkpoint.first_peak + MOST_GROWTH_KIB || mv_images_ever_loaded() != checkpoint.loads)
        return false;
    mv_settings_switch(mv_globals_owner(), NULL); /* while the locales are still on the heaps */
    if (!mv_heaps_reset())
        return false;
    mv_streams_switch(mv_globals_owner(), NULL);
    mv_directory_switch(mv_globals_owner(), NULL);
    if (!close_descriptors())
        return false;
    const char *from = checkpoint.saved;
    for (const mv_range *range = checkpoint.ranges; range < checkpoint.ranges + checkpoint.range_count;
         from += range++->bytes)
        memcpy(range->start, from, range->bytes);
    /* A stack can have grown only by a page fault. */
    mv_stacks_clear(mv_process_count(), usage.ru_minflt != checkpoint.page_faults ? ++checkpoint.growths : 0);
    checkpoint.page_faults = usage.ru_minflt;
    mv_folding_reset();
    mv_processes_forget();
    mv_alloc_reset();
    return true;
}
