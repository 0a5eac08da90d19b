#include "checker/files/places.h"

#include "base/text.h"
#include "checker/graph/records.h"
#include "checker/report/verdict.h"
#include "host/layer/layer.h"
#include "runtime/job.h"

#include <string.h>

/* From `since` on, one rank follows the other's events up to `reached`. */
typedef struct knowledge {
    int reached, since;
} knowledge;

static mv_map known; /* by the two ranks */

void mv_file_places_begin(void) {
    known = (mv_map){0};
}

/* A stream that is flushed as its rank ends has no place of its own. */
void *mv_file_place_now(int rank, void *previous, void *opened_at) {
    const mv_file_place *old = previous, *opening = opened_at;
    mv_file_place now = {rank, mv_run.threads[rank].last, mv_world.ranks[rank].phase, opening, 0};
    mv_ending trace = {0};
    if (old && old->moment == now.moment && old->phase == now.phase)
        return previous;
    mv_ending_trace(&trace);
    const void *const *frames = trace.frame_count > 0 || !opening ? trace.frames : opening->frames;
    now.frame_count = trace.frame_count > 0 || !opening ? trace.frame_count : opening->frame_count;
    mv_file_place *place = mv_alloc(sizeof now + (size_t)now.frame_count * sizeof *frames);
    *place = now;
    memcpy(place->frames, frames, (size_t)now.frame_count * sizeof *frames);
    return place;
}

/* A walk of the graph finds all that is past since then, and later questions are about that. */
static bool precedes(const mv_file_place *earlier, const mv_file_place *later) {
    const mv_event *events = mv_events.events.items;
    int left = events[earlier->moment].next_of_rank;
    uint64_t pair = mv_pair_key(earlier->rank, later->rank);
    knowledge *past = mv_map_get(&known, pair);
    if (left == MV_NEVER || left > later->moment)
        return false;
    if (past && left <= past->reached && later->moment >= past->since)
        return true;
    if (!mv_event_precedes(left, later->moment))
        return false;
    while (mv_past_holds(events[left].next_of_rank))
        left = events[left].next_of_rank;
    if (!past)
        mv_map_put(&known, pair, past = MV_NEW(knowledge));
    *past = (knowledge){left, later->moment};
    return true;
}

bool mv_are_ordered(const mv_file_place *a, const mv_file_place *b) {
    return a->rank == b->rank || a->phase != b->phase || precedes(a, b) || precedes(b, a);
}

static const char *name_of(const char *path) {
    const char *directory = mv_job_text("directory");
    bool is_below = directory && mv_is_within(path, directory) && path[strlen(directory)];
    return is_below ? path + strlen(directory) + 1 : path;
}

static void add_place(mv_finding *finding, const mv_file_place *place, const char *state, bool is_aside) {
    mv_location *location = mv_finding_at(finding, place->rank, state, NULL);
    location->frames = place->frames;
    location->frame_count = place->frame_count;
    location->aside = is_aside;
}

static void add_opening(mv_finding *finding, const mv_file_place *place) {
    const mv_file_place *opening = place->opened_at;
    if (opening && opening->frame_count > 0 && (place->frame_count == 0 || opening->frames[0] != place->frames[0]))
        add_place(finding, opening, "has opened it here", true);
}

void mv_report_file_race(const char *path, mv_file_deed earlier, mv_file_deed later, const char *detail,
                         const char *help) {
    mv_finding *finding =
        mv_finding_new(MV_FILE_RACE, "rank %d %s %s, rank %d %s it, and nothing orders the two", earlier.place->rank,
                       earlier.deed, name_of(path), later.place->rank, later.deed);
    add_place(finding, earlier.place, mv_format("%s it here", earlier.deed), false);
    add_place(finding, later.place, mv_format("%s it here", later.deed), false);
    add_opening(finding, earlier.place);
    add_opening(finding, later.place);
    if (detail)
        mv_finding_note(finding, "%s", detail);
    mv_finding_help(finding, "%s",
                    help ? help
                         : "flush or close the file, and then put a message, a barrier or a lock between the two");
    mv_verdict_report(finding);
}
