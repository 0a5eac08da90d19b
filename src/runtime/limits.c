#include "runtime/limits.h"

#include "base/text.h"
#include "host/children.h"
#include "host/footprint.h"
#include "host/host.h"
#include "host/watch.h"
#include "mpi_model/call.h"
#include "runtime/growth.h"
#include "runtime/job.h"
#include "runtime/reply.h"

#include <string.h>

#define GIB ((size_t)1 << 30)
#define LEAST_SHARE (GIB / 16)
#define USUAL_OUTPUT (2 * GIB)
#define USUAL_BACKLOG (3 * GIB / 2)

enum {
    BACKLOG_FOR_A_RANK = 32 << 10,
    BACKLOG_FOR_A_BYTE = 4,
    BACKLOG_FOR_A_HANDLE = 1280,
    MOST_FOR_RECORD = 384 << 20,
    LEAST_FOR_A_RANK = 6 << 10,  /* a page of stack, and its records */
    USUAL_FOR_A_RANK = 16 << 10, /* very many may need more than half of the machine without running away */
    LEAST_GRACE = 24 << 20,      /* in which to come to a place that a finding can name */
};

typedef enum reason { NO_REASON, MEMORY, BACKLOG, OUTPUT, INTERRUPTION } reason;

static struct {
    const mv_limits *driver;
    size_t given_memory, usual_memory, most_memory, most_output;
    size_t printed, exceeded;
    size_t most_backlog; /* it never falls, since what is held is counted at its peak too */
    volatile reason reason;
    volatile bool is_stopping;
} watch;

static mv_finding *finding_of_memory(void) {
    mv_finding *finding =
        mv_finding_of_growth(watch.driver->recorded_bytes ? watch.driver->recorded_bytes() : 0, watch.reason == MEMORY);
    mv_finding_note(finding, "%s has passed the bound of %s",
                    watch.reason == MEMORY ? "the memory of all ranks" : "what mpiverse holds for the ranks",
                    mv_format_bytes(watch.exceeded));
    mv_finding_help(finding, "if the program is meant to need so much, raise --max-memory");
    return finding;
}

static mv_finding *finding_of_reason(void) {
    if (watch.reason == INTERRUPTION)
        return mv_finding_new(MV_UNSUPPORTED, "rank %d was still running when the run had to stop", mv_self->id);
    return watch.reason == OUTPUT ? mv_finding_of_output(mv_self->id, watch.exceeded) : finding_of_memory();
}

static void add_place(mv_finding *finding) {
    mv_ending here = {0};
    bool is_aside = finding->locations.count > 0;
    if (is_aside && mv_self->call && finding->locations.items[0].origin.site == mv_self->call->origin.site)
        return;
    mv_ending_trace(&here);
    mv_location *place = mv_finding_at(finding, mv_self->id, mv_self->call ? "is in" : "is running here",
                                       mv_self->call ? &mv_self->call->origin : NULL);
    place->frames = mv_copy(here.frames, sizeof here.frames);
    place->frame_count = here.frame_count;
    place->aside = is_aside;
}

_Noreturn static void stop(void) {
    watch.is_stopping = true;
    mv_before_call = NULL;
    mv_finding *finding = finding_of_reason();
    add_place(finding);
    watch.driver->stop(finding, watch.reason == OUTPUT ? "output" : "memory");
}

static void stop_in_call(const mv_call *call) {
    (void)call;
    stop();
}

/* With the model in any state, so nothing of it can be told. */
_Noreturn static void stop_anywhere(void) {
    watch.is_stopping = true;
    mv_reply_forget();
    mv_finding *finding = mv_finding_new(MV_UNSUPPORTED, "mpiverse's own work has passed the bound of %s of memory",
                                         mv_format_bytes(watch.most_memory));
    mv_finding_help(finding, "raise --max-memory, or take a smaller problem");
    watch.driver->abandon(finding);
}

/* What mpiverse may hold without --max-memory. A large job has many ranks or much data, and room for the handles that
 * it keeps; a loop without end overwrites them. */
static size_t usual_backlog(size_t touched, size_t recorded) {
    size_t allocated = mv_host_data_bytes(), data = MV_MAX(allocated, touched), handles = 0;
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        handles += mv_world.ranks[rank].handles.count;
    size_t for_handles = BACKLOG_FOR_A_HANDLE * MV_MIN(handles, data / sizeof(int));
    return USUAL_BACKLOG + BACKLOG_FOR_A_RANK * (size_t)mv_world.setup.size + BACKLOG_FOR_A_BYTE * data +
           MV_MIN(for_handles, 4 * GIB) + MV_MIN(recorded, (size_t)MOST_FOR_RECORD);
}

static reason excess(const mv_footprint *now) {
    size_t held = mv_alloc_bytes(), recorded = watch.driver->recorded_bytes ? watch.driver->recorded_bytes() : 0;
    size_t refused_output = watch.driver->exceeded_output ? watch.driver->exceeded_output() : 0;
    if (now->resident > (watch.exceeded = watch.most_memory))
        return MEMORY;
    if (held > (watch.exceeded = mv_alloc_room() / 2)) /* under `ulimit -v` */
        return BACKLOG;
    if (!watch.given_memory && held > MV_MAX(watch.most_backlog, USUAL_BACKLOG)) { /* this visits every rank */
        size_t allowed = usual_backlog(now->resident - MV_MIN(held, now->resident), recorded);
        watch.exceeded = watch.most_backlog = MV_MAX(watch.most_backlog, allowed);
        if (held > watch.exceeded)
            return BACKLOG;
    }
    watch.exceeded = refused_output ? refused_output : watch.most_output;
    return refused_output || watch.printed > watch.most_output ? OUTPUT : NO_REASON;
}

static bool look(mv_spot spot) {
    if (watch.is_stopping)
        return false;
    mv_footprint now = mv_host_footprint();
    watch.printed += now.printed;
    bool is_news = watch.reason == NO_REASON;
    if (is_news)
        watch.reason = excess(&now);
    if (watch.reason == NO_REASON)
        return false;
    if (mv_self && (spot == MV_IN_PROGRAM || (spot == MV_IN_RUNTIME && !mv_self->call)))
        stop();
    if (now.resident > watch.most_memory + MV_MAX(watch.most_memory / 8, is_news ? GIB / 4 : (size_t)LEAST_GRACE))
        stop_anywhere();
    mv_before_call = stop_in_call;
    return true;
}

static void note_interruption(void) {
    if (watch.reason == NO_REASON)
        watch.reason = INTERRUPTION;
}

__attribute__((noreturn)) static void give_up_on_output(const char *what, int error) {
    watch.is_stopping = true;
    mv_reply_forget();
    mv_reply_bad_input("cannot write the program's %s: %s", what, strerror(error));
}

/* Real libraries answer these in a child too. */
static void refuse_call_of_child(const mv_call *call) {
    if (!mv_functions[call->origin.function].query)
        mv_child_refuse();
}

static void leave_child_alone(void) {
    mv_before_call = refuse_call_of_child;
}

void mv_limits_share_memory(int sharers) {
    size_t share = MV_MAX(watch.usual_memory / (size_t)MV_MAX(sharers, 1), LEAST_SHARE);
    if (!watch.given_memory)
        watch.most_memory = MV_MIN(share, watch.usual_memory);
}

bool mv_limits_passed_share(void) {
    return watch.reason == MEMORY && !watch.given_memory && watch.most_memory < watch.usual_memory;
}

size_t mv_limits_room_for_messages(void) {
    if (watch.given_memory)
        return watch.given_memory / 2;
    return (USUAL_BACKLOG + BACKLOG_FOR_A_RANK * (size_t)mv_world.setup.size +
            BACKLOG_FOR_A_BYTE * mv_host_data_bytes()) /
           2;
}

size_t mv_limits_given_memory(void) {
    return watch.given_memory;
}

void mv_limits_admit(const mv_limits *limits, int ranks) {
    if (watch.most_memory)
        return;
    watch.given_memory = (size_t)mv_job_number("most-memory", 0);
    watch.usual_memory = (size_t)mv_job_number("usual-memory", 0x1p60);
    size_t for_ranks = MV_MIN((size_t)ranks * USUAL_FOR_A_RANK, watch.usual_memory / 4 * 7);
    watch.most_memory = watch.given_memory ? watch.given_memory : MV_MAX(watch.usual_memory, for_ranks);
    size_t least = (size_t)ranks * LEAST_FOR_A_RANK;
    if (least <= watch.most_memory)
        return;
    mv_finding *finding = mv_finding_new(MV_UNSUPPORTED, "%d ranks take at least %s of memory, and the bound is %s",
                                         ranks, mv_format_bytes(least), mv_format_bytes(watch.most_memory));
    mv_finding_help(finding, "raise --max-memory, or take fewer ranks");
    limits->abandon(finding);
}

void mv_limits_watch(const mv_limits *limits) {
    static mv_watcher watcher = {.look = look, .lost_output = give_up_on_output};
    watch.printed = watch.most_backlog = 0;
    watch.reason = NO_REASON;
    watch.is_stopping = false;
    mv_before_call = NULL;
    if (watch.driver)
        return;
    watch.driver = limits;
    watch.most_output = (size_t)mv_job_number("most-output", USUAL_OUTPUT);
    watcher.interrupted = limits->takes_interruptions ? note_interruption : NULL;
    mv_host_tell_children(leave_child_alone);
    mv_watch_start(&watcher);
}
