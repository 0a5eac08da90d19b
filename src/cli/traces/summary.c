#include "cli/traces/summary.h"

#include "launch/job.h"
#include "support/json_output.h"
#include "wire/events.h"

#include <string.h>

typedef struct reason {
    const char *text; /* interned */
    gint64 calls;
} reason;

typedef struct row {
    const mv_site *site;
    char *name;
    mv_tally total;
    GHashTable *seconds_of_rank;
    double longest;
    int longest_rank;
    GArray *reasons;
} row;

struct mv_summary {
    const GPtrArray *sites;
    GHashTable *rows_by_key;
    GPtrArray *rows;
    GArray *reasons; /* for the next tally */
};

mv_summary *mv_summary_new(GString *job, const GPtrArray *sites) {
    mv_job_add(job, "summary", "1");
    mv_summary summary = {sites, g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new(),
                          g_array_new(FALSE, FALSE, sizeof(reason))};
    return g_memdup2(&summary, sizeof summary);
}

/* Without a line, only the address tells the sites of one function apart. */
static char *name_of(const mv_source_place *place) {
    g_autofree char *name = mv_source_name(place);
    if (!name)
        return g_strdup("an unknown place");
    return place->file ? g_steal_pointer(&name) : g_strdup_printf("%s at 0x%lx", name, place->address);
}

/* A compiler may make several calls of one line. */
static row *row_of(mv_summary *summary, const mv_site *site) {
    g_autofree char *name = name_of(&site->place);
    g_autofree char *key = g_strconcat(site->call, " ", name, NULL);
    row *found = g_hash_table_lookup(summary->rows_by_key, key);
    if (!found) {
        found = g_new(row, 1);
        *found = (row){.site = site,
                       .name = g_steal_pointer(&name),
                       .seconds_of_rank = g_hash_table_new(g_int_hash, g_int_equal),
                       .longest = -1,
                       .reasons = g_array_new(FALSE, FALSE, sizeof(reason))};
        g_hash_table_insert(summary->rows_by_key, g_steal_pointer(&key), found);
        g_ptr_array_add(summary->rows, found);
    }
    return found;
}

static void add_reason(GArray *reasons, reason more) {
    guint at = 0;
    while (at < reasons->len && g_array_index(reasons, reason, at).text != more.text)
        at++;
    if (at == reasons->len)
        g_array_append_val(reasons, more);
    else
        g_array_index(reasons, reason, at).calls += more.calls;
}

static void add_time(row *sum, int rank, double seconds) {
    struct share {
        int rank;
        double seconds;
    } *own = g_hash_table_lookup(sum->seconds_of_rank, &rank);
    if (!own) {
        own = g_memdup2(&(struct share){.rank = rank}, sizeof *own);
        g_hash_table_add(sum->seconds_of_rank, own);
    }
    own->seconds += seconds;
    sum->total.seconds += seconds;
    if (own->seconds > sum->longest || (own->seconds == sum->longest && rank < sum->longest_rank)) {
        sum->longest = own->seconds;
        sum->longest_rank = rank;
    }
}

static void add_tally(mv_summary *summary, const mv_tally *tally) {
    row *sum = row_of(summary, summary->sites->pdata[tally->site]);
    add_time(sum, tally->rank, tally->seconds);
    sum->total.calls += tally->calls;
    sum->total.unfinished += tally->unfinished;
    sum->total.fast_calls += tally->fast_calls;
    sum->total.slow_calls += tally->slow_calls;
    sum->total.fast_batches += tally->fast_batches;
    sum->total.slow_batches += tally->slow_batches;
    for (guint i = 0; i < summary->reasons->len; i++)
        add_reason(sum->reasons, g_array_index(summary->reasons, reason, i));
    g_array_set_size(summary->reasons, 0);
}

bool mv_summary_hear(mv_summary *summary, const mv_field *field) {
    if (mv_field_is(field, "slow-path")) {
        add_reason(summary->reasons, (reason){g_intern_string(strchr(field->value, ' ') + 1), mv_field_integer(field)});
    } else if (mv_field_is(field, "tally")) {
        mv_tally tally;
        memcpy(&tally, field->value, sizeof tally);
        add_tally(summary, &tally);
    } else {
        return false;
    }
    return true;
}

static int longest_first(const void *first, const void *second) {
    const row *a = *(const row *const *)first, *b = *(const row *const *)second;
    int order = (a->total.seconds < b->total.seconds) - (a->total.seconds > b->total.seconds);
    order = order ? order : g_strcmp0(a->site->place.file, b->site->place.file);
    return order ? order : a->site->place.line - b->site->place.line;
}

static int commonest_first(const void *first, const void *second) {
    const reason *a = first, *b = second;
    return (a->calls < b->calls) - (a->calls > b->calls);
}

void mv_summary_sort(mv_summary *summary) {
    g_ptr_array_sort(summary->rows, longest_first);
    for (guint i = 0; i < summary->rows->len; i++)
        g_array_sort(((row *)summary->rows->pdata[i])->reasons, commonest_first);
}

static void print_time(FILE *out, double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds > 0 && seconds < 0.9999995 && unit + 1 < G_N_ELEMENTS(units); unit++)
        seconds *= 1000;
    fprintf(out, "%8.3f %-2s  ", seconds, units[unit]);
}

static void print_remarks(FILE *out, const row *sum, int indent) {
    const mv_tally *total = &sum->total;
    if (total->unfinished)
        fprintf(out, "%*s%ld never returned\n", indent, "", total->unfinished);
    if (total->slow_calls)
        fprintf(out, "%*s%ld left the fast path (%ld of %ld batches)\n", indent, "", total->slow_calls,
                total->slow_batches, total->slow_batches + total->fast_batches);
    else if (total->fast_calls)
        fprintf(out, "%*snone left the fast path\n", indent, "");
    for (guint i = 0; i < sum->reasons->len; i++) {
        const reason *why = &g_array_index(sum->reasons, reason, i);
        fprintf(out, "%*s  %ld: %s\n", indent, "", why->calls, why->text);
    }
}

/* A file's name may hold anything, and the terminal shall obey none of it. */
static void print_name(FILE *out, const char *name) {
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        if (g_unichar_iscntrl(g_utf8_get_char(at)))
            fprintf(out, "\\x%02x", g_utf8_get_char(at));
        else
            fwrite(at, 1, (size_t)(g_utf8_next_char(at) - at), out);
    }
}

void mv_print_summary(FILE *out, const mv_summary *summary) {
    int width = (int)strlen("call");
    for (guint i = 0; i < summary->rows->len; i++)
        width = MAX(width, (int)strlen(((const row *)summary->rows->pdata[i])->site->call));
    int indent = fprintf(out, "%11s  %11s  %6s  %9s  ", "all ranks", "most on one", "rank", "calls") + 2;
    fprintf(out, "%-*s  site\n", width, "call");
    for (guint i = 0; i < summary->rows->len; i++) {
        const row *sum = summary->rows->pdata[i];
        print_time(out, sum->total.seconds);
        print_time(out, sum->longest);
        fprintf(out, "%6d  %9ld  %-*s  ", sum->longest_rank, sum->total.calls, width, sum->site->call);
        print_name(out, sum->name);
        fputc('\n', out);
        print_remarks(out, sum, indent);
    }
}

static json_t *fast_path_json(const row *sum) {
    const mv_tally *total = &sum->total;
    if (total->fast_calls + total->slow_calls == 0)
        return json_null();
    json_t *reasons = json_object();
    for (guint i = 0; i < sum->reasons->len; i++) {
        const reason *why = &g_array_index(sum->reasons, reason, i);
        json_object_set_new(reasons, why->text, json_integer(why->calls));
    }
    return json_pack("{sI sI sI sI so}", "fast_calls", (json_int_t)total->fast_calls, "slow_calls",
                     (json_int_t)total->slow_calls, "fast_batches", (json_int_t)total->fast_batches, "slow_batches",
                     (json_int_t)total->slow_batches, "reasons", reasons);
}

json_t *mv_json_summary(const mv_summary *summary) {
    json_t *list = json_array();
    for (guint i = 0; i < summary->rows->len; i++) {
        const row *sum = summary->rows->pdata[i];
        const mv_source_place *place = &sum->site->place;
        json_array_append_new(list, json_pack("{ss so so so sI sI sf sf si so}", "call", sum->site->call, "file",
                                              mv_json_text(place->file), "line",
                                              place->file ? json_integer(place->line) : json_null(), "function",
                                              mv_json_text(place->function), "calls", (json_int_t)sum->total.calls,
                                              "never_returned", (json_int_t)sum->total.unfinished, "seconds",
                                              sum->total.seconds, "longest_seconds", sum->longest, "longest_rank",
                                              sum->longest_rank, "fast_path", fast_path_json(sum)));
    }
    return list;
}
