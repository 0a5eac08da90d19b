#include "launch/coverage.h"

#include "launch/source.h"
#include "support/json_output.h"

#include <string.h>

typedef struct site {
    mv_source_place place;
    const char *call;
    GPtrArray *results, *statuses; /* interned, and sorted */
} site;

mv_coverage mv_coverage_new(void) {
    return (mv_coverage){.sites = g_ptr_array_new()};
}

/* A compiler may make several calls of one line. */
static int compare(const site *a, const site *b) {
    int order = g_strcmp0(a->place.file, b->place.file);
    order = order ? order : a->place.line - b->place.line;
    order =
        order || a->place.file ? order : (a->place.address > b->place.address) - (a->place.address < b->place.address);
    return order ? order : strcmp(a->call, b->call);
}

static site *site_like(GPtrArray *sites, site wanted) {
    guint at = 0;
    while (at < sites->len && compare(sites->pdata[at], &wanted) < 0)
        at++;
    if (at == sites->len || compare(sites->pdata[at], &wanted) != 0) {
        wanted.results = g_ptr_array_new();
        wanted.statuses = g_ptr_array_new();
        g_ptr_array_insert(sites, (gint)at, g_memdup2(&wanted, sizeof wanted));
    }
    return sites->pdata[at];
}

static void add_word(GPtrArray *words, const char *word) {
    guint at = 0;
    while (at < words->len && strcmp(words->pdata[at], word) < 0)
        at++;
    if (at == words->len || words->pdata[at] != word)
        g_ptr_array_insert(words, (gint)at, (void *)word);
}

bool mv_coverage_hear(mv_coverage *coverage, const mv_field *field, const char *module) {
    if (mv_field_is(field, "covered-result") || mv_field_is(field, "covered-status")) {
        coverage->result = g_intern_string(field->value);
        coverage->is_status = mv_field_is(field, "covered-status");
    } else if (mv_field_is(field, "covered-call")) {
        coverage->call = g_intern_string(field->value);
    } else if (mv_field_is(field, "covered-at")) {
        site wanted = {.place = mv_source_at(module, (uint64_t)mv_field_integer(field)), .call = coverage->call};
        site *found = site_like(coverage->sites, wanted);
        add_word(coverage->is_status ? found->statuses : found->results, coverage->result);
    } else {
        return false;
    }
    return true;
}

static const char *whether(const site *at, const char *result) {
    if (strcmp(result, "incomplete") == 0 && !strstr(at->call, "Test"))
        return "-";
    return g_ptr_array_find(at->results, g_intern_string(result), NULL) ? "yes" : "no";
}

void mv_print_coverage(FILE *out, const mv_coverage *coverage) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *title = "results reached at";
    int width = (int)strlen(title);
    if (coverage->sites->len == 0)
        return;
    for (guint i = 0; i < coverage->sites->len; i++) {
        g_ptr_array_add(names, mv_source_name(&((const site *)coverage->sites->pdata[i])->place));
        width = MAX(width, (int)strlen(names->pdata[i]));
    }
    fprintf(out, "%-*s  %-12s  success  incomplete  MPI_ERR_IN_STATUS, with\n", width, title, "call");
    for (guint i = 0; i < coverage->sites->len; i++) {
        const site *at = coverage->sites->pdata[i];
        fprintf(out, "%-*s  %-12s  %-7s  %-10s  %s", width, (const char *)names->pdata[i], at->call,
                whether(at, "MPI_SUCCESS"), whether(at, "incomplete"), whether(at, "MPI_ERR_IN_STATUS"));
        for (guint k = 0; k < at->statuses->len; k++)
            fprintf(out, "%s %s", k ? "," : ":", (const char *)at->statuses->pdata[k]);
        fputc('\n', out);
    }
    fputc('\n', out);
}

static json_t *words_json(const GPtrArray *words) {
    json_t *list = json_array();
    for (guint i = 0; i < words->len; i++)
        json_array_append_new(list, json_string(words->pdata[i]));
    return list;
}

json_t *mv_json_coverage(const mv_coverage *coverage) {
    json_t *list = json_array();
    for (guint i = 0; i < coverage->sites->len; i++) {
        const site *at = coverage->sites->pdata[i];
        json_array_append_new(list,
                              json_pack("{ss so so so so so}", "call", at->call, "file", mv_json_text(at->place.file),
                                        "line", at->place.file ? json_integer(at->place.line) : json_null(), "function",
                                        mv_json_text(at->place.function), "results", words_json(at->results),
                                        "statuses", words_json(at->statuses)));
    }
    return list;
}
