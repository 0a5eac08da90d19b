#include "sim/event_log.h"

#include "base/text.h"
#include "mpi_model/describe.h"
#include "mpi_model/inbox.h"
#include "runtime/reply.h"
#include "sim/actors.h"
#include "sim/call_sites.h"
#include "wire/events.h"

#define LONGEST_GAP 1e-3 /* between two polls of a run */

/* The end of a run of polls is known only later, and the launcher holds back all that may follow it. So a run is over
 * once its rank has not polled for this many events. */
enum { MOST_HELD = 1 << 16, MOST_HELD_PER_RANK = 16, BLOCK_BYTES = 1 << 15 };

typedef struct poll_run {
    long polls; /* 0 if there is no run */
    double seconds, end;
    double extended_at;
    uint64_t events_by_then;
    mv_link in_open;
} poll_run;

typedef struct track {
    mv_origin origin; /* of the latest call */
    double called_at, latest;
    uint64_t changes;
    bool untold; /* the rank is in a poll that may join the run */
    poll_run run;
} track;

static struct {
    track *tracks;
    bool with_arguments;
    mv_list open_runs; /* the one that was extended longest ago is first */
    uint64_t events, messages;
    mv_text record;
    size_t unsent;
} events;

void mv_log_start(bool with_arguments) {
    events.tracks = MV_PER_RANK(track);
    events.with_arguments = with_arguments;
}

static track *oldest_run(void) {
    return events.open_runs.first ? MV_CONTAINER(events.open_runs.first, track, run.in_open) : NULL;
}

static void begin_event(mv_trace_event event) {
    event.settled = oldest_run() ? oldest_run()->run.extended_at : mv_actors.now;
    events.record.length = 0;
    mv_text_add_bytes(&events.record, &event, sizeof event);
}

static void add_word(const char *name, const char *value) {
    mv_text_add(&events.record, "%s%c%s%c", name, 0, value, 0);
}

static void add_number(const char *name, long value) {
    mv_text_add(&events.record, "%s%c%ld%c", name, 0, value, 0);
}

static void end_event(void) {
    mv_reply_bytes("event", events.record.bytes, events.record.length);
    events.events++;
    events.unsent += events.record.length;
    if (events.unsent >= BLOCK_BYTES) {
        mv_reply_send();
        events.unsent = 0;
    }
}

static void add_argument(const char *name, mv_show show, int64_t value) {
    if (show == MV_SHOW_HANDLE) {
        const char *words = mv_describe_handle((int)value);
        add_word(name, words);
        if (mv_handle_is_created((int)value))
            mv_free((void *)words);
    } else if (show == MV_SHOW_RANK && value < 0) {
        add_word(name, mv_describe_rank((int)value));
    } else if (show == MV_SHOW_TAG && value == MPI_ANY_TAG) {
        add_word(name, "MPI_ANY_TAG");
    } else {
        add_number(name, value);
    }
}

static int rank_of(const track *own) {
    return (int)(own - events.tracks);
}

static void tell_call(const track *own) {
    const mv_signature_of_call *signature = &mv_functions[own->origin.function];
    begin_event((mv_trace_event){
        .kind = MV_CALLED, .time = own->called_at, .rank = rank_of(own), .site = mv_site_of(&own->origin)});
    for (int i = 0; events.with_arguments && i < signature->argument_count; i++)
        add_argument(signature->arguments[i].name, signature->arguments[i].show, own->origin.arguments[i]);
    end_event();
}

static void close_run(track *own) {
    if (own->run.polls == 0)
        return;
    begin_event((mv_trace_event){.kind = MV_RETURNED, .time = own->run.end, .rank = rank_of(own)});
    add_number("missed_polls", own->run.polls);
    add_number("polling_ns", (long)(own->run.seconds * 1e9 + 0.5));
    end_event();
    if (own->untold)
        tell_call(own);
    own->untold = false;
    mv_list_remove(&events.open_runs, &own->run.in_open);
    own->run = (poll_run){0};
}

static void close_stale_runs(void) {
    uint64_t most_held = MOST_HELD + (uint64_t)MOST_HELD_PER_RANK * (uint64_t)mv_world.setup.size;
    while (oldest_run() && events.events - oldest_run()->run.events_by_then > most_held)
        close_run(oldest_run());
}

static void extend_run(track *own, double time) {
    if (own->run.polls++ > 0)
        mv_list_remove(&events.open_runs, &own->run.in_open);
    mv_list_append(&events.open_runs, &own->run.in_open);
    own->run.seconds += time - own->called_at;
    own->run.end = time;
    own->run.extended_at = mv_actors.now;
    own->run.events_by_then = events.events;
    own->untold = false;
}

void mv_log_called(const mv_call *call, double time) {
    track *own = &events.tracks[call->rank->id];
    close_stale_runs();
    if (!mv_functions[call->origin.function].poll || time - own->run.end > LONGEST_GAP)
        close_run(own);
    own->origin = call->origin;
    own->called_at = own->latest = MV_MAX(time, own->latest);
    own->changes = call->rank->changes;
    own->untold = own->run.polls > 0;
    if (!own->untold)
        tell_call(own);
}

void mv_log_returned(const mv_call *call, double time) {
    track *own = &events.tracks[call->rank->id];
    close_stale_runs();
    own->latest = MV_MAX(time, own->latest);
    if (mv_functions[call->origin.function].poll && call->rank->changes == own->changes && !call->error) {
        extend_run(own, own->latest);
        return;
    }
    close_run(own);
    begin_event((mv_trace_event){.kind = MV_RETURNED, .time = own->latest, .rank = call->rank->id});
    if (call->error)
        add_word("error", mv_error_class_name(mv_error_class_of(call->error)));
    end_event();
}

static void tell_message(mv_event_kind kind, const mv_message *message, const mv_origin *origin) {
    const mv_rank *here = kind == MV_SENT ? message->sender : message->inbox->owner;
    const mv_rank *there = kind == MV_SENT ? message->inbox->owner : message->sender;
    if (here->dead)
        return;
    close_stale_runs();
    begin_event((mv_trace_event){.kind = kind,
                                 .time = mv_actors.now,
                                 .rank = here->id,
                                 .site = mv_site_of(origin),
                                 .message = (uintptr_t)message->note,
                                 .bytes = message->bytes,
                                 .peer = there->id,
                                 .tag = message->envelope.tag,
                                 .in_collective = message->inbox->lane != MV_LANE_USER});
    end_event();
}

void mv_log_sent(mv_message *message) {
    message->note = (void *)(uintptr_t)++events.messages; /* NOLINT(performance-no-int-to-ptr) */
    tell_message(MV_SENT, message, message->send ? message->send->origin : &message->origin);
}

void mv_log_received(const mv_receive *receive) {
    if (receive->message && receive->message->note && !receive->operation.abandoned)
        tell_message(MV_RECEIVED, receive->message, receive->operation.origin);
}

void mv_log_died(int rank) {
    track *own = &events.tracks[rank];
    close_run(own);
    begin_event((mv_trace_event){.kind = MV_DIED, .time = MV_MAX(mv_actors.now, own->latest), .rank = rank});
    end_event();
}

void mv_log_finish(void) {
    while (oldest_run())
        close_run(oldest_run());
}
