#include "host/prefaulting.h"

#include "base/hash.h"
#include "host/pages.h"

enum {
    LEAST_BYTES = 64 << 10,
    MOST_BYTES = 2 << 20,
    SITES = 16,
    /* Only a block that has been left alone tells anything. One that is not filled, or so many in a row that are,
     * decide for so many more. */
    EVIDENCE = 3,
    GUESSES = 15,
};

typedef struct habit {
    const void *site;
    mv_range sample; /* empty while it is guessing */
    int sampled_copy;
    int filled, guesses_left;
} habit;

static habit habits[SITES];

static void count_page(size_t offset, void *pages) {
    (void)offset;
    ++*(size_t *)pages;
}

static bool is_filled(mv_range block) {
    size_t head = -(uintptr_t)block.start % MV_PAGE, pages = (block.bytes - head) / MV_PAGE, touched = 0;
    mv_each_touched_page((mv_range){block.start + head, pages * MV_PAGE}, count_page, &touched);
    return touched == pages;
}

void mv_prefault_like_others(int copy, const void *site, void *block, size_t bytes) {
    if (bytes < LEAST_BYTES || bytes > MOST_BYTES)
        return;
    habit *known = &habits[mv_hash_word(0, (uintptr_t)site) % SITES];
    if (known->site != site)
        *known = (habit){.site = site};
    if (known->sample.bytes > 0 && known->sampled_copy == copy)
        return;
    if (known->sample.bytes > 0) {
        known->filled = is_filled(known->sample) ? known->filled + 1 : 0;
        known->guesses_left = known->filled == 0 || known->filled >= EVIDENCE ? GUESSES : 0;
    }
    known->sample = (mv_range){block, known->guesses_left > 0 ? 0 : bytes};
    known->sampled_copy = copy;
    if (known->guesses_left > 0 && known->filled > 0)
        mv_populate(block, bytes);
    known->guesses_left -= known->guesses_left > 0;
}
