#include "checker/threads/freedoms.h"

#include "base/hash.h"
#include "checker/explore/choices.h"
#include "checker/report/suspicion.h"
#include "checker/schedule/schedule.h"
#include "checker/state.h"
#include "checker/threads/conflicts.h"
#include "checker/threads/loops.h"
#include "checker/threads/turns.h"
#include "host/threads/syncs.h"

#include <math.h>
#include <string.h>

enum { MOST_ALTERNATIONS = 256, MOST_TIMEOUTS = 16, FACTOR_BETWEEN_REPLAYS = 16 };

typedef enum freedom { ALTERNATE, SPURIOUS, TIMEOUT, FREEDOMS } freedom;

static const mv_line_kind lines[FREEDOMS] = {MV_LINE_ALTERNATE, MV_LINE_SPURIOUS, MV_LINE_TIMEOUT};

/* How a thread has used a freedom at one place. */
typedef struct tally {
    int count;
    double seconds;
} tally;

static struct {
    bool has_occasion[FREEDOMS], has_watchdog;
    mv_map tallies;
} seen;

void mv_freedoms_of_threads_begin(void) {
    seen = (typeof(seen)){0};
}

static bool is_taken(freedom which) {
    return mv_schedule_line(lines[which], 0, 0) != NULL;
}

/* `place` may be NULL. */
static tally *own_tally(const mv_sync *place) {
    uint64_t key =
        mv_hash_word(mv_hash_word((uintptr_t)mv_own_thread(), (uintptr_t)place), place ? (uintptr_t)place->site : 0);
    tally *own = mv_map_get(&seen.tallies, key);
    if (!own)
        mv_map_put(&seen.tallies, key, own = MV_NEW(tally));
    return own;
}

/* From here on the threads pass other points than those that the schedule counts. */
static bool leave_turns(void) {
    while (mv_give_up_turns())
        continue;
    return true;
}

/* Each takes one lock between two standstills. */
void mv_alternate_at_lock(void) {
    if (is_taken(ALTERNATE) && ++own_tally(NULL)->count <= MOST_ALTERNATIONS)
        mv_pause_thread(MV_AT_LOCK);
}

/* The timeouts of a loop must not add up to that of a watchdog. */
bool mv_times_out_early(double seconds) {
    const mv_host_thread *self = mv_thread_self();
    const mv_sync *awaited = self->awaited;
    if (isinf(seconds) || awaited->is_of_interpreter ||
        (awaited->is_internal && strcmp(self->purpose, MV_PURPOSE_OF_JOIN) != 0))
        return false;
    *(seconds > MV_LONGEST_SHORT_TIMEOUT ? &seen.has_watchdog : &seen.has_occasion[TIMEOUT]) = true;
    tally *own = is_taken(TIMEOUT) ? own_tally(awaited) : NULL;
    if (!own || own->count == MOST_TIMEOUTS || own->seconds + seconds > MV_LONGEST_SHORT_TIMEOUT)
        return false;
    own->count++;
    own->seconds += seconds;
    return leave_turns();
}

bool mv_has_whim(mv_whim whim) {
    freedom which = whim == MV_WAKE_IN_VAIN ? SPURIOUS : ALTERNATE;
    seen.has_occasion[which] = true;
    return is_taken(which) && (which == ALTERNATE || (++own_tally(NULL)->count % 2 && leave_turns()));
}

void mv_suspect_freedoms_of_threads(void) {
    if (!mv_run.has_threads)
        return;
    seen.has_occasion[ALTERNATE] |= mv_has_unexplored_lock_race();
    for (freedom each = 0; each < FREEDOMS; each++) {
        mv_search->totals.bounds |= seen.has_occasion[each] || seen.has_watchdog ? MV_BOUND_THREADS : 0;
        if (seen.has_occasion[each] && !mv_choices_starved() &&
            mv_is_power_of(++mv_search->with_freedoms[each], FACTOR_BETWEEN_REPLAYS))
            mv_suspect(MV_ASSERTION, lines[each], 0);
    }
}

void mv_suspect_waits_of_threads(void) {
    for (freedom each = SPURIOUS; each < FREEDOMS; each++)
        if (seen.has_occasion[each])
            mv_suspect(MV_ASSERTION, lines[each], 0);
}
