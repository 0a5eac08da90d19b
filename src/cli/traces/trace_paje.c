/* The Paje format, with the names that smpirun gives to types, containers, states and links. */
#include "cli/traces/trace_format.h"

#include <float.h>
#include <string.h>

enum { CONTAINER_TYPE, STATE_TYPE, EVENT_TYPE, LINK_TYPE, VALUE, CREATE, DESTROY, PUSH, POP, START, END, EVENT, KINDS };

typedef struct paje {
    FILE *file;
    int ranks;
    GHashTable *states; /* the calls that have been defined */
    GTree *under_way;   /* the events of the sends whose links have not ended */
} paje;

static void define_events(FILE *file) {
    static const char *const definitions[KINDS] = {
        [CONTAINER_TYPE] = "DefineContainerType Alias Type Name",
        [STATE_TYPE] = "DefineStateType Alias Type Name",
        [EVENT_TYPE] = "DefineEventType Alias Type Name",
        [LINK_TYPE] = "DefineLinkType Alias Type StartContainerType EndContainerType Name",
        [VALUE] = "DefineEntityValue Alias Type Name Color",
        [CREATE] = "CreateContainer Time Alias Type Container Name",
        [DESTROY] = "DestroyContainer Time Type Name",
        [PUSH] = "PushState Time Type Container Value",
        [POP] = "PopState Time Type Container",
        [START] = "StartLink Time Type Container Value StartContainer Key",
        [END] = "EndLink Time Type Container Value EndContainer Key",
        [EVENT] = "NewEvent Time Type Container Value",
    };
    for (int kind = 0; kind < KINDS; kind++) {
        g_auto(GStrv) words = g_strsplit(definitions[kind], " ", -1);
        fprintf(file, "%%EventDef Paje%s %d\n", words[0], kind);
        for (char **field = words + 1; *field; field++) {
            const char *type = strcmp(*field, "Color") == 0 ? "color" : "string";
            fprintf(file, "%%  %s %s\n", *field, strcmp(*field, "Time") == 0 ? "date" : type);
        }
        fputs("%EndEventDef\n", file);
    }
}

static int by_message(const void *first, const void *second, void *unused) {
    (void)unused;
    const mv_trace_event *a = first, *b = second;
    return (a->message > b->message) - (a->message < b->message);
}

static void add_rank(void *writer, int rank, double time) {
    paje *out = writer;
    fprintf(out->file, "%d %.9f r%d R 0 \"rank-%d\"\n", CREATE, time, rank, rank);
    out->ranks++;
}

static void *start(FILE *file, const mv_placement *placement) {
    paje *out = g_new(paje, 1);
    *out = (paje){file, (int)placement->host_of->len, g_hash_table_new(NULL, NULL),
                  g_tree_new_full(by_message, NULL, g_free, NULL)};
    fputs("# Written by mpiverse " MV_VERSION "\n", file);
    define_events(file);
    fprintf(file, "%d R 0 MPI\n%d S R MPI_STATE\n", CONTAINER_TYPE, STATE_TYPE);
    fprintf(file, "%d F R MPI_FATE\n%d L 0 R R MPI_LINK\n", EVENT_TYPE, LINK_TYPE);
    fprintf(file, "%d never F never-returned \"1 0 0\"\n%d died F died \"0 0 0\"\n", VALUE, VALUE);
    for (int rank = 0; rank < out->ranks; rank++)
        fprintf(file, "%d 0 r%d R 0 \"rank-%d\"\n", CREATE, rank, rank);
    return out;
}

static const char *colour_of(const char *call) {
    static const char *const colours[][2] = {{"send", "0.2 0.4 0.8"}, {"recv", "0.8 0.2 0.2"}, {"probe", "0.9 0.5 0.5"},
                                             {"wait", "0.9 0.7 0.1"}, {"test", "0.9 0.9 0.5"}, {"init", "0.6 0.6 0.6"},
                                             {"final", "0.6 0.6 0.6"}};
    g_autofree char *lower = g_ascii_strdown(call, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(colours); i++)
        if (strstr(lower, colours[i][0]))
            return colours[i][1];
    return "0.2 0.7 0.4";
}

static void called(void *writer, const mv_heard_event *call) {
    const paje *out = writer;
    const char *name = call->site->call;
    if (g_hash_table_add(out->states, (void *)name))
        fprintf(out->file, "%d P%s S P%s \"%s\"\n", VALUE, name, name, colour_of(name));
    fprintf(out->file, "%d %.9f S r%d P%s\n", PUSH, call->event.time, call->event.rank, name);
}

static void left(void *writer, const mv_heard_event *call, const mv_heard_event *result, double time) {
    const paje *out = writer;
    fprintf(out->file, "%d %.9f S r%d\n", POP, time, call->event.rank);
    if (!result)
        fprintf(out->file, "%d %.9f F r%d never\n", EVENT, time, call->event.rank);
}

/* A container of -1 is the one for messages that nobody has received. */
static void print_link(const paje *out, int kind, double time, int container, const mv_trace_event *send) {
    fprintf(out->file, "%d %.9f L 0 %s r%d %d_%d_%d_%lu\n", kind, time, send->in_collective ? "COLL" : "PTP", container,
            send->rank + 1, send->peer + 1, send->in_collective ? 0 : send->tag, send->message);
}

static void message(void *writer, const mv_heard_event *end) {
    const paje *out = writer;
    const mv_trace_event *event = &end->event, *send = g_tree_lookup(out->under_way, event);
    if (event->kind == MV_SENT) {
        mv_trace_event *kept = g_memdup2(event, sizeof *event);
        g_tree_insert(out->under_way, kept, kept);
        print_link(out, START, event->time, event->rank, event);
    } else if (send) {
        print_link(out, END, event->time, event->rank, send);
        g_tree_remove(out->under_way, event);
    }
}

static void died(void *writer, int rank, double time) {
    const paje *out = writer;
    fprintf(out->file, "%d %.9f F r%d died\n", EVENT, time, rank);
}

/* pj_dump refuses a trace in which a link has no end. */
static void end_open_links(const paje *out, double time) {
    if (g_tree_nnodes(out->under_way) == 0)
        return;
    fprintf(out->file, "%d %.9f r-1 R 0 \"unreceived\"\n", CREATE, time);
    for (GTreeNode *node = g_tree_node_first(out->under_way); node; node = g_tree_node_next(node))
        print_link(out, END, time, -1, g_tree_node_key(node));
    fprintf(out->file, "%d %.9f R r-1\n", DESTROY, time);
}

static void finish(void *writer, double time) {
    paje *out = writer;
    end_open_links(out, time);
    double after = time + MAX(1e-9, time * DBL_EPSILON); /* pj_dump leaves out states that start at the last instant */
    for (int rank = 0; rank < out->ranks; rank++)
        fprintf(out->file, "%d %.9f R r%d\n", DESTROY, after, rank);
    g_tree_unref(out->under_way);
    g_hash_table_unref(out->states);
    g_free(out);
}

const mv_trace_format mv_paje_format = {"trace", start, add_rank, called, left, message, died, finish};
