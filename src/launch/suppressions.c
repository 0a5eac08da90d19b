#include "launch/suppressions.h"

#include "launch/dwarf/function_names.h"
#include "launch/job.h"
#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/text_file.h"
#include "wire/catalogue.h"

#include <fnmatch.h>
#include <string.h>

#define KINDS                                                                                                   \
    "deadlock assertion crash exit mpi-error type-mismatch collective-mismatch buffer-race buffer-bounds leak " \
    "rma-epoch rma-race file-race portability"
#define CONDITIONS "function file library"
#define EXAMPLE "a line is like `buffer-race function:NAME file:NAME.c:LINE library:libNAME*`"

enum { MOST_RULES = 10000 };

static GPtrArray *rules;
static GString *rules_text;

/* Reading. */

static bool fits_any_kind(const char *pattern) {
    g_auto(GStrv) kinds = g_strsplit(KINDS, " ", -1);
    for (char **kind = kinds; *kind; kind++)
        if (fnmatch(pattern, *kind, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static void require_kind(const char *path, long line, const char *word) {
    if (mv_listed_spelling(word, "unsupported nondeterminism"))
        mv_refuse_at(path, line, "'%s' cannot be suppressed, since it says that part of the program is unchecked",
                     word);
    if (!fits_any_kind(word))
        mv_refuse_at(path, line, "'%s' is no kind of finding%s", word, mv_advice_among(word, KINDS, "; " EXAMPLE));
}

/* The colon before the line in "file:halo.c:31", or NULL. */
static const char *colon_of_line(const char *pattern) {
    const char *colon = strrchr(pattern, ':');
    return colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789*?")] ? colon : NULL;
}

/* Its name may be in any case, and a space may follow the colon. Returns the last word that it takes. */
static char **add_condition(GPtrArray *words, const char *path, long line, char **word) {
    const char *colon = strchr(*word, ':');
    g_autofree char *typed = g_strndup(*word, strcspn(*word, ":"));
    g_autofree char *name = mv_listed_spelling(typed, CONDITIONS);
    if (!colon || !name)
        mv_refuse_at(path, line, "'%s' does not start with function:, file: or library:%s", *word,
                     colon ? mv_advice_among(typed, CONDITIONS, "; " EXAMPLE) : "; " EXAMPLE);
    const char *pattern = colon[1] ? colon + 1 : *++word;
    if (!pattern)
        mv_refuse_at(path, line, "'%s:' lacks a name; " EXAMPLE, name);
    if (strcmp(name, "file") == 0 && strchr(pattern, ':') && !colon_of_line(pattern))
        mv_refuse_at(path, line, "in '%s', the colon must be followed by the number of a line", pattern);
    g_ptr_array_add(words, g_strconcat(name, ":", pattern, NULL));
    return word;
}

static void add_rule(const char *path, long line, char **typed) {
    GPtrArray *words = g_ptr_array_new();
    if (rules->len == MOST_RULES)
        mv_refuse_at(path, line, "there are more than %d suppressions; a * lets one stand for many", MOST_RULES);
    require_kind(path, line, typed[0]);
    g_ptr_array_add(words, g_ascii_strdown(typed[0], -1));
    for (char **word = typed + 1; *word; word++)
        word = add_condition(words, path, line, word);
    g_ptr_array_add(words, NULL);
    mv_suppression *rule = g_new(mv_suppression, 1);
    *rule = (mv_suppression){g_strjoinv(" ", (char **)words->pdata), (char **)words->pdata, mv_findings_new()};
    g_ptr_array_free(words, FALSE);
    g_ptr_array_add(rules, rule);
    g_string_append_printf(rules_text, "%s\n", rule->text);
}

static void take_lines(const char *path, char **lines) {
    rules = g_ptr_array_new();
    rules_text = g_string_new(NULL);
    for (long i = 0; lines[i]; i++) {
        g_auto(GStrv) words = mv_words_of(lines[i], "#");
        if (words[0])
            add_rule(path, i + 1, words);
    }
}

void mv_suppressions_read(const char *path) {
    take_lines(path, mv_read_lines("suppressions", path));
}

void mv_suppressions_take(const char *path, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    take_lines(path, lines);
}

const GPtrArray *mv_suppressions(void) {
    return rules;
}

const char *mv_suppressions_text(void) {
    return rules ? rules_text->str : NULL;
}

void mv_job_add_suppressions(GString *job) {
    if (rules && rules->len > 0)
        mv_job_add(job, "suppressions", "%s", rules_text->str);
}

/* Matching. */

/* The whole name, or what follows any separator in it. */
static bool fits_end(const char *pattern, const char *name, const char *separator) {
    while (name && fnmatch(pattern, name, 0) != 0) {
        name = strstr(name, separator);
        name = name ? name + strlen(separator) : NULL;
    }
    return name != NULL;
}

static bool fits_file(const char *pattern, const mv_source_place *place) {
    const char *colon = colon_of_line(pattern);
    g_autofree char *file = colon ? g_strndup(pattern, (gsize)(colon - pattern)) : g_strdup(pattern);
    g_autofree char *line = g_strdup_printf("%d", place->line);
    return fits_end(file + (g_str_has_prefix(file, "./") ? 2 : 0), place->file ? place->path : NULL, "/") &&
           (!colon || fnmatch(colon + 1, line, 0) == 0);
}

static bool fits_place(char *const *conditions, const mv_source_place *place) {
    bool fits = true;
    for (; fits && *conditions; conditions++) {
        const char *pattern = strchr(*conditions, ':') + 1;
        if (g_str_has_prefix(*conditions, "function:"))
            fits = fits_end(pattern, mv_function_name(place), "::");
        else if (g_str_has_prefix(*conditions, "file:"))
            fits = fits_file(pattern, place);
        else
            fits = fits_end(pattern, place->module, "/");
    }
    return fits;
}

unsigned mv_suppression_for(const char *fields, size_t length) {
    mv_findings asked = mv_findings_new();
    const char *cursor = fields;
    for (mv_field field; mv_wire_next(&cursor, fields + length, &field);)
        mv_findings_hear(&asked, &field);
    const mv_shown_finding *finding = asked.location ? asked.all->pdata[0] : NULL;
    for (guint i = 0; finding && mv_is_among(finding->kind, KINDS) && rules && i < rules->len; i++) {
        char *const *words = ((const mv_suppression *)rules->pdata[i])->words;
        if (fnmatch(words[0], finding->kind, 0) == 0 &&
            (fits_place(words + 1, &asked.location->place) || fits_place(words + 1, &asked.location->inside)))
            return i + 1;
    }
    return 0;
}

/* Counting. */

bool mv_suppressions_hear(mv_findings *findings, const mv_field *field) {
    if (!mv_field_is(field, "suppressed"))
        return false;
    long number = mv_field_integer(field);
    if (!rules || number < 1 || number > rules->len || findings->all->len == 0)
        return true;
    mv_suppression *rule = rules->pdata[number - 1];
    g_ptr_array_add(rule->findings.all, g_ptr_array_steal_index(findings->all, findings->all->len - 1));
    findings->location = NULL;
    mv_findings_merge(&rule->findings);
    return true;
}

long mv_suppressed_count(void) {
    long count = 0;
    for (guint i = 0; rules && i < rules->len; i++)
        count += ((const mv_suppression *)rules->pdata[i])->findings.all->len;
    return count;
}

/* Suggesting. */

static char *pattern_for(const char *name) {
    char *pattern = g_strdup(name);
    for (char *c = pattern; *c; c++)
        *c = g_ascii_isgraph(*c) && !strchr("#*[\\", *c) ? *c : '?';
    return pattern;
}

/* A library that calls MPI is to blame for the call; one that crashes has probably been given a bad pointer. */
static const mv_source_place *place_to_name(const mv_shown_location *at) {
    return at->call && at->inside.module && at->inside.module != at->place.module ? &at->inside : &at->place;
}

/* Behind a deadlock the search goes on only if its send or its collective is named. */
static int worth_of(const mv_shown_finding *finding, const mv_shown_location *at) {
    if ((at->aside && g_strcmp0(at->state, MV_STATE_OF_AWAITED) != 0) || !at->place.module)
        return 0;
    bool only_waits =
        strcmp(finding->kind, "deadlock") == 0 && at->call &&
        g_regex_match_simple("^MPI_(I?m?(recv|probe)|Wait|Test|Finalize|I?ssend)", at->call, G_REGEX_CASELESS, 0);
    return 1 + 2 * !only_waits + (at->call || at->standing >= MV_IN_PROGRAM);
}

char *mv_suppression_line(const mv_shown_finding *finding) {
    const mv_shown_location *best = NULL;
    if (!mv_is_among(finding->kind, KINDS))
        return NULL;
    for (guint i = 0; i < finding->locations->len; i++)
        if (worth_of(finding, finding->locations->pdata[i]) > (best ? worth_of(finding, best) : 0))
            best = finding->locations->pdata[i];
    if (!best)
        return g_strdup(finding->kind);
    const mv_source_place *place = place_to_name(best);
    const char *function = place->file ? NULL : mv_function_name(place);
    g_autofree char *file = g_path_get_basename(place->file ? place->path : place->module);
    g_autofree char *pattern = pattern_for(function ? function : file);
    if (place->file)
        return g_strdup_printf("%s file:%s:%d", finding->kind, pattern, place->line);
    return g_strdup_printf("%s %s:%s", finding->kind, function ? "function" : "library", pattern);
}
