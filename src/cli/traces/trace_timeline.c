/* Chrome's JSON trace format, as Perfetto reads it.
 *
 * Perfetto reorders the events of one instant: ends first, then complete events from the longest down, then the rest.
 * A pair of begin and end would come apart for a call that takes no time, and a flow event would bind to whichever
 * slice is last. So every slice is a complete event, and carries its own flow in `bind_id`. An arrow runs from the
 * slice that starts first, and a receive may start before its send: so each end of a message is a slice of no length.
 */
#include "cli/traces/trace_format.h"
#include "support/json_output.h"

#include <math.h>
#include <string.h>

typedef struct timeline {
    FILE *file;
    const mv_placement *placement;
    int first_ranks;
    GHashTable *sources; /* for each site, as JSON */
} timeline;

static char *quoted(const char *text) {
    json_t *string = mv_json_text(text);
    char *dumped = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    return dumped;
}

/* Processes and threads share one range of numbers, in which 0 is special. */
static int process_of_host(const timeline *out, int host) {
    return out->first_ranks + 1 + host;
}

static void print_track(const timeline *out, int rank) {
    fprintf(out->file, "\"pid\":%d,\"tid\":%d", process_of_host(out, g_array_index(out->placement->host_of, int, rank)),
            rank + 1 + (rank < out->first_ranks ? 0 : (int)out->placement->hosts->len));
}

static void add_rank(void *writer, int rank, G_GNUC_UNUSED double time) {
    const timeline *out = writer;
    fputs(",\n{\"ph\":\"M\",\"name\":\"thread_name\",", out->file);
    print_track(out, rank);
    fprintf(out->file, ",\"args\":{\"name\":\"rank %d\"}}", rank);
}

static void *start(FILE *file, const mv_placement *placement) {
    timeline *out = g_new(timeline, 1);
    *out = (timeline){file, placement, (int)placement->host_of->len, g_hash_table_new_full(NULL, NULL, NULL, free)};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", file);
    for (int host = 0; host < (int)placement->hosts->len; host++) {
        char *name = quoted(placement->hosts->pdata[host]);
        fprintf(file, "%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":%s}}", host ? "," : "",
                process_of_host(out, host), name);
        free(name);
    }
    for (int rank = 0; rank < out->first_ranks; rank++)
        add_rank(out, rank, 0);
    return out;
}

/* Both ends are rounded to Perfetto's nanoseconds, or neighbours could overlap. */
static void open_slice(const timeline *out, const char *category, const char *name, int rank, double from, double to) {
    double first = round(from * 1e9), last = round(to * 1e9);
    fprintf(out->file, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",", category, name);
    print_track(out, rank);
    fprintf(out->file, ",\"ts\":%.3f,\"dur\":%.3f", first / 1000, (last - first) / 1000);
}

static void open_arguments(const timeline *out, const mv_site *site) {
    char *source = g_hash_table_lookup(out->sources, site);
    if (!source) {
        g_autofree char *name = mv_source_name(&site->place);
        source = quoted(name);
        g_hash_table_insert(out->sources, (void *)site, source);
    }
    fprintf(out->file, ",\"args\":{\"site\":%s", source);
}

/* Details are the library's own words, and need no escapes. */
static void print_details(const timeline *out, const mv_heard_event *heard) {
    for (const char *name = heard->details; name < heard->details + heard->length;) {
        const char *value = name + strlen(name) + 1;
        const char *quote = value[strspn(value, "-0123456789")] ? "\"" : "";
        fprintf(out->file, ",\"%s\":%s%s%s", name, quote, value, quote);
        name = value + strlen(value) + 1;
    }
}

static void mark(const timeline *out, const char *name, int rank, double time) {
    open_slice(out, "fate", name, rank, time, time);
    fputc('}', out->file);
}

static void left(void *writer, const mv_heard_event *call, const mv_heard_event *result, double time) {
    const timeline *out = writer;
    open_slice(out, "call", call->site->call, call->event.rank, call->event.time, time);
    open_arguments(out, call->site);
    print_details(out, call);
    if (result)
        print_details(out, result);
    fputs(result ? "}}" : ",\"never_returned\":true}}", out->file);
    if (!result)
        mark(out, "never returned", call->event.rank, time);
}

static void message(void *writer, const mv_heard_event *end) {
    const timeline *out = writer;
    const mv_trace_event *event = &end->event;
    bool sent = event->kind == MV_SENT;
    open_slice(out, "message", sent ? "sent" : "received", event->rank, event->time, event->time);
    fprintf(out->file, ",\"bind_id\":\"0x%lx\",\"%s\":true", event->message, sent ? "flow_out" : "flow_in");
    open_arguments(out, end->site);
    fprintf(out->file, ",\"call\":\"%s\",\"%s\":%d,\"bytes\":%ld", end->site->call, sent ? "to" : "from", event->peer,
            event->bytes);
    if (!event->in_collective)
        fprintf(out->file, ",\"tag\":%d", event->tag);
    fputs("}}", out->file);
}

static void died(void *writer, int rank, double time) {
    mark(writer, "died", rank, time);
}

static void finish(void *writer, double time) {
    timeline *out = writer;
    fprintf(out->file, "\n],\"otherData\":{\"simulated_seconds\":%.9f}}\n", time);
    g_hash_table_unref(out->sources);
    g_free(out);
}

const mv_trace_format mv_timeline_format = {.what = "timeline",
                                            .start = start,
                                            .spawned = add_rank,
                                            .left = left,
                                            .message = message,
                                            .died = died,
                                            .finish = finish};
