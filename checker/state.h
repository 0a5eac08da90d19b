/* The state of the unit of work: one branch of the tree of choices, and some counts. It is all that lasts from one
 * execution to the next, and lies in shared memory, so that one process can take over from another. */
#ifndef MV_SEARCH_STATE_H
#define MV_SEARCH_STATE_H

#include "wire/unit.h"

/* Hashes of what the launcher has been told. One that has been pushed out is only told again. */
typedef struct mv_told {
    uint64_t keys[1 << 12];
} mv_told;

typedef struct mv_search_state {
    mv_unit unit;
    mv_position *at;
    mv_totals totals;
    int first_changed;
    volatile bool has_unit, interrupted;
    bool lacks_memory, has_tried_certificate;
    bool has_run_out, must_watch_files; /* see files/watching.h */
    int repetitions;                    /* of executions that had to be run again in another way */
    volatile int worker;                /* the id of the process that runs the ranks now */
    int room_to_spawn;                  /* see explore/spawns.h */
    bool worker_is_well;                /* it has ended of its own accord, between two executions */
    bool is_dismissed;                  /* the launcher has no more units */
    const char *stopped_by;             /* why the search ends here; a literal, at one address in all these processes */
    double started;
    mv_told covered, inputs, travels;
    uint64_t suspicions, with_threads, with_addresses, with_unset, novelties, with_turns[2],
        with_freedoms[3];       /* see report/suspicion.h and its callers */
    const void *bare_sites[64]; /* see report/bare_sites.h */
    int bare_site_count;
    size_t outcomes_length; /* they are sent in batches, which spares waking the launcher for each */
    char outcomes[1 << 16];
} mv_search_state;

extern mv_search_state *mv_search;

void mv_search_create(void);
/* Notes the key, unless it is there. */
bool mv_is_news(mv_told *told, uint64_t key);
bool mv_search_has_noted(uint64_t identity);
/* False if it has been noted before. */
bool mv_search_note_finding(uint64_t identity);

#endif
