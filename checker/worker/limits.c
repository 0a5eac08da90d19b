#include "checker/worker/limits.h"

#include "checker/graph/records.h"
#include "checker/report/output.h"
#include "checker/report/verdict.h"
#include "checker/state.h"
#include "mpi_model/call.h"
#include "runtime/growth.h"
#include "runtime/limits.h"
#include "runtime/reply.h"

enum {
    BYTES_OF_AN_EVENT = 350, /* with its share of the records */
    BYTES_OF_A_BARE_EVENT = 70,
    USUAL_MOST_EVENTS = 5000000,
    MOST_EVENTS = 1 << 29,
    MOST_CALLS_PAST_END = 100,
};

static int most_events, calls_past_end;

static void report(const mv_finding *finding, const char *bound) {
    mv_verdict_report(finding);
    if (!mv_search->stopped_by)
        mv_search->stopped_by = bound;
}

__attribute__((noreturn)) static void stop(const mv_finding *finding, const char *bound) {
    mv_search->lacks_memory = mv_limits_passed_share();
    report(finding, bound);
    mv_host_halt();
}

__attribute__((noreturn)) static void abandon(const mv_finding *finding) {
    mv_reply_finding(finding);
    mv_reply_send();
    mv_search->lacks_memory = mv_limits_passed_share();
    mv_search->stopped_by = "memory";
    mv_host_quit(0);
}

static size_t recorded_bytes(void) {
    size_t events = (size_t)mv_events.events.count;
    size_t bare = mv_run.forgetting.ops ? events * (size_t)mv_run.forgetting.ops / (size_t)mv_ops_so_far() : 0;
    return (events - bare) * BYTES_OF_AN_EVENT + bare * BYTES_OF_A_BARE_EVENT;
}

static const mv_limits limits = {stop, abandon, recorded_bytes, mv_output_exceeded, false};

void mv_admit_execution(int ranks) {
    mv_limits_admit(&limits, ranks);
}

void mv_watch_execution(void) {
    mv_limits_watch(&limits);
    mv_limits_share_memory(mv_search->unit.sharers);
    calls_past_end = 0;
    most_events = mv_limits_given_memory() ? MOST_EVENTS : USUAL_MOST_EVENTS;
}

/* A rank goes on for a while after an error, since the next calls may show more of it. */
void mv_stop_if_search_is_over(void) {
    if (mv_search->stopped_by && ++calls_past_end > MOST_CALLS_PAST_END)
        mv_host_halt();
}

void mv_stop_if_too_long(void) {
    if (mv_events.events.count < most_events || !mv_self ||
        (mv_events.events.count < MOST_EVENTS && recorded_bytes() < (size_t)most_events * BYTES_OF_AN_EVENT))
        return;
    mv_finding *finding = mv_finding_of_growth(recorded_bytes(), false);
    bool has_place = finding->locations.count > 0;
    mv_finding_at(finding, mv_self->id, "is in", mv_self->call ? &mv_self->call->origin : &mv_self->last)->aside =
        has_place;
    mv_finding_note(finding, "the execution has passed the bound of %d million events",
                    mv_events.events.count / 1000000);
    mv_finding_help(finding, "if it is not in an endless loop, check a smaller problem or give --max-memory");
    stop(finding, "length");
}

void mv_stop_if_too_much_output(int rank) {
    size_t bound = mv_output_collect(rank);
    if (!bound || mv_search->stopped_by)
        return;
    mv_finding *finding = mv_finding_of_output(rank, bound);
    if (mv_world.ranks[rank].last.function != MV_FN_NONE)
        mv_finding_at(finding, rank, "has got as far as", &mv_world.ranks[rank].last);
    report(finding, "output");
}
