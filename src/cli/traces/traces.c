#include "cli/traces/traces.h"

#include "cli/traces/trace_format.h"
#include "launch/job.h"
#include "support/diagnostics.h"
#include "support/own_outputs.h"
#include "support/writing.h"
#include "wire/spawning.h"

#include <errno.h>
#include <string.h>

enum { MOST_OUTPUTS = 2 };

typedef struct output {
    const mv_trace_format *format;
    char *path;
    mv_draft draft;
    void *writer;
    int error;
} output;

struct mv_traces {
    const mv_placement *placement;
    const GPtrArray *sites;
    output outputs[MOST_OUTPUTS], *end;
    GSequence *held;        /* events that an earlier one may still follow */
    mv_heard_event **calls; /* the one that each rank is in; NULL until the files are open */
    guint ranks;            /* that the files know of */
    double latest;
};

static const char *setting_in(const GString *job, const char *key) {
    const char *cursor = job->str;
    for (mv_field field; mv_wire_next(&cursor, job->str + job->len, &field);)
        if (mv_field_is(&field, key))
            return field.value;
    return NULL;
}

/* As under smpirun, an option wins over a flag, and each has a default name of its own. NULL for no trace. */
static const char *paje_path(const mv_options *options, const GString *job) {
    const char *tracing = setting_in(job, "tracing"), *of_mpi = setting_in(job, "tracing/smpi");
    const char *path = setting_in(job, "tracing/filename");
    path = path ? path : options->trace_file;
    if (tracing ? *tracing == '0' : !options->trace) {
        if (!tracing && (path || g_strcmp0(of_mpi, "1") == 0))
            mv_warn("no trace is written without -trace or --cfg=tracing:yes");
        return NULL;
    }
    if (g_strcmp0(of_mpi, "0") == 0) {
        mv_warn("no trace is written: only MPI can be traced, and tracing/smpi is off");
        return NULL;
    }
    return path ? path : options->trace ? "smpi_simgrid.trace" : "simgrid.trace";
}

/* A trace is written while the program runs, so it cannot even share a pipe or a descriptor. */
static void require_apart(const output *own, const char *what, const char *other) {
    g_autofree char *first = g_canonicalize_filename(own->path, NULL);
    g_autofree char *second = other ? g_canonicalize_filename(other, NULL) : NULL;
    if (g_strcmp0(first, second) == 0 && strcmp(first, "/dev/null") != 0)
        mv_refuse("%s cannot be both the %s and the %s", own->path, own->format->what, what);
}

static void add_output(mv_traces *traces, const mv_trace_format *format, const char *path, const mv_options *options) {
    if (!path)
        return;
    mv_require_writable(format->what, path);
    output *added = traces->end++;
    *added = (output){.format = format, .path = g_strdup(path)};
    require_apart(added, "report", options->json);
    for (const output *other = traces->outputs; other < added; other++)
        require_apart(added, other->format->what, other->path);
}

mv_traces *mv_traces_new(const mv_options *options, GString *job, const mv_placement *placement,
                         const GPtrArray *sites) {
    const char *paje = paje_path(options, job);
    if (!paje && !options->timeline)
        return NULL;
    mv_traces *traces = g_new(mv_traces, 1);
    *traces = (mv_traces){.placement = placement, .sites = sites, .end = traces->outputs, .held = g_sequence_new(NULL)};
    add_output(traces, &mv_timeline_format, options->timeline, options);
    add_output(traces, &mv_paje_format, paje, options);
    mv_job_add(job, "events", "1");
    if (options->timeline)
        mv_job_add(job, "event-arguments", "1");
    return traces;
}

/* Not until the program runs, so that a job that is refused leaves the last traces alone. */
static void open_files(mv_traces *traces) {
    if (traces->calls)
        return;
    traces->ranks = traces->placement->host_of->len;
    traces->calls = g_new0(mv_heard_event *, traces->ranks + MV_MOST_SPAWNED);
    for (output *each = traces->outputs; each < traces->end; each++) {
        each->error = mv_draft_open(&each->draft, each->path);
        if (!each->error)
            each->writer = each->format->start(each->draft.file, traces->placement);
    }
}

static bool is_sound(output *each) {
    if (!each->error && ferror(each->draft.file))
        each->error = errno;
    return !each->error;
}

static void leave_call(mv_traces *traces, int rank, const mv_heard_event *result, double time) {
    g_autofree mv_heard_event *call = g_steal_pointer(&traces->calls[rank]);
    for (output *each = traces->outputs; call && each < traces->end; each++)
        if (is_sound(each))
            each->format->left(each->writer, call, result, time);
}

/* Takes the event over. */
static void write_event(mv_traces *traces, mv_heard_event *heard) {
    const mv_trace_event *event = &heard->event;
    bool is_message = event->kind == MV_SENT || event->kind == MV_RECEIVED;
    traces->latest = event->time;
    for (; traces->ranks <= (guint)event->rank; traces->ranks++)
        for (output *each = traces->outputs; each < traces->end; each++)
            if (is_sound(each))
                each->format->spawned(each->writer, (int)traces->ranks, event->time);
    if (!is_message)
        leave_call(traces, event->rank, event->kind == MV_RETURNED ? heard : NULL, event->time);
    for (output *each = traces->outputs; each < traces->end; each++) {
        if (!is_sound(each))
            continue;
        if (is_message)
            each->format->message(each->writer, heard);
        else if (event->kind == MV_DIED)
            each->format->died(each->writer, event->rank, event->time);
        else if (event->kind == MV_CALLED && each->format->called)
            each->format->called(each->writer, heard);
    }
    if (event->kind == MV_CALLED)
        traces->calls[event->rank] = heard;
    else
        g_free(heard);
}

static void write_until(mv_traces *traces, double time) {
    while (!g_sequence_is_empty(traces->held)) {
        GSequenceIter *first = g_sequence_get_begin_iter(traces->held);
        mv_heard_event *heard = g_sequence_get(first);
        if (heard->event.time > time)
            return;
        g_sequence_remove(first);
        write_event(traces, heard);
    }
}

/* GLib puts a new item behind those that compare as equal, so the events of one instant keep their order. */
static int by_time(const void *first, const void *second, void *unused) {
    (void)unused;
    const mv_heard_event *a = first, *b = second;
    return (a->event.time > b->event.time) - (a->event.time < b->event.time);
}

bool mv_traces_hear(mv_traces *traces, const mv_field *field) {
    if (!mv_field_is(field, "event"))
        return false;
    size_t length = field->length - sizeof(mv_trace_event);
    mv_heard_event *heard = g_malloc(sizeof *heard + length);
    memcpy(&heard->event, field->value, sizeof heard->event);
    memcpy(heard->details, field->value + sizeof heard->event, length);
    heard->length = length;
    heard->site = (guint)heard->event.site < traces->sites->len ? traces->sites->pdata[heard->event.site] : NULL;
    open_files(traces);
    write_until(traces, heard->event.settled);
    if (heard->event.time <= heard->event.settled)
        write_event(traces, heard);
    else
        g_sequence_insert_sorted(traces->held, heard, by_time, NULL);
    return true;
}

void mv_traces_finish(mv_traces *traces, double seconds, bool has_all_events) {
    static const mv_heard_event unknown;
    open_files(traces);
    write_until(traces, G_MAXDOUBLE);
    double end = MAX(seconds, traces->latest);
    for (guint rank = 0; rank < traces->placement->host_of->len; rank++)
        leave_call(traces, (int)rank, has_all_events ? NULL : &unknown, end);
    for (output *each = traces->outputs; each < traces->end; each++) {
        if (is_sound(each))
            each->format->finish(each->writer, end);
        if (is_sound(each))
            each->error = mv_may_replace(each->format->what, each->path) ? mv_draft_commit(&each->draft) : EEXIST;
        if (!has_all_events && !each->error)
            mv_warn("the %s %s stops at %.9g s, and may lack the last calls", each->format->what, each->path, end);
    }
}

void mv_traces_require_written(const mv_traces *traces) {
    for (const output *each = traces->outputs; each < traces->end; each++) {
        if (each->error == EEXIST)
            mv_require_still_free(each->format->what, each->path);
        if (each->error)
            mv_refuse("cannot write the %s %s: %s", each->format->what, each->path, g_strerror(each->error));
    }
}
