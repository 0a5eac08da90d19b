#include "cli/verdict/report_sarif.h"

#include "cli/verdict/report_check.h"
#include "cli/verdict/sarif_rules.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/json_output.h"

#include <string.h>

#define SCHEMA "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#define ROOT_ID "SRCROOT"

/* Code scanning shows no more than these, and rejects a log that has ten times as many. */
enum { MOST_RELATED = 100, MOST_STEPS = 1000, FINGERPRINT_DIGITS = 32 };

typedef struct writer {
    const mv_check_name *name;
    const char *program;
    char *root;               /* of relative URIs; it ends in a slash */
    GHashTable *fingerprints; /* how often each has been given */
} writer;

static const mv_shown_location *primary_of(const mv_shown_finding *finding) {
    const mv_shown_location *best = NULL;
    int best_score = -1;
    for (guint i = 0; i < finding->locations->len; i++) {
        const mv_shown_location *each = finding->locations->pdata[i];
        int score = 2 * (int)(each->place.file ? each->standing : MV_IN_SYSTEM) + !each->aside;
        if (score > best_score) {
            best = each;
            best_score = score;
        }
    }
    return best;
}

/* CTest runs in the build folder, which may lie outside the checkout. */
static char *root_for(const mv_findings *findings) {
    g_autofree char *here = g_get_current_dir();
    g_autofree char *checkout = mv_checkout_of(here);
    for (guint i = 0; !checkout && i < findings->all->len; i++) {
        const mv_shown_location *primary = primary_of(findings->all->pdata[i]);
        checkout = primary && primary->place.file ? mv_checkout_of(primary->place.path) : NULL;
    }
    return g_build_filename(checkout ? checkout : here, "/", NULL);
}

static char *uri_of(const char *scheme, const char *path) {
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    return g_strconcat(scheme, escaped, NULL);
}

static json_t *artifact_json(const writer *to, const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    bool is_inside = g_str_has_prefix(absolute, to->root);
    g_autofree char *uri = is_inside ? uri_of("", absolute + strlen(to->root)) : uri_of("file://", absolute);
    return json_pack("{ss ss*}", "uri", uri, "uriBaseId", is_inside ? ROOT_ID : NULL);
}

/* In a message, {0} is a placeholder and [text](target) a link. Other brackets may stay as they are. */
static void append_literally(GString *message, const char *text, bool in_link) {
    bool escapes_brackets = in_link || strstr(text, "](");
    for (const char *c = text; *c; c++) {
        if (*c == '{' || *c == '}')
            g_string_append_c(message, *c);
        else if (escapes_brackets && strchr("[]\\", *c))
            g_string_append_c(message, '\\');
        g_string_append_c(message, *c);
    }
}

static json_t *message_json(const GString *message) {
    return json_pack("{so}", "text", mv_json_text(message->str));
}

/* Code scanning demands a file and a line, so the start of the binary stands in for a missing source. `at` may be NULL.
 */
static json_t *location_json(const writer *to, const mv_shown_location *at) {
    const mv_source_place *place = at ? &at->place : &(mv_source_place){0};
    json_t *location = json_pack("{s{so s{si}}}", "physicalLocation", "artifactLocation",
                                 artifact_json(to, place->file ? place->path : to->program), "region", "startLine",
                                 place->file ? MAX(place->line, 1) : 1);
    if (place->function)
        json_object_set_new(location, "logicalLocations",
                            json_pack("[{so ss}]", "name", mv_json_text(place->function), "kind", "function"));
    if (at) {
        g_autofree char *text = mv_location_text(at);
        g_autoptr(GString) message = g_string_new(NULL);
        g_autofree char *inside = mv_source_name(&at->inside);
        append_literally(message, text, false);
        if (inside)
            append_literally(g_string_append(message, ", inside "), inside, false);
        json_object_set_new(location, "message", message_json(message));
    }
    return location;
}

/* One for each distinct place. Code scanning shows only those that the message links to. */
static json_t *related_json(const writer *to, const mv_shown_finding *finding, GString *message) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_t *related = json_array();
    for (guint i = 0; i < finding->locations->len && json_array_size(related) < MOST_RELATED; i++) {
        const mv_shown_location *at = finding->locations->pdata[i];
        const mv_source_place *place = &at->place;
        if (!g_hash_table_add(seen, place->file ? g_strdup_printf("%s:%d", place->path, place->line)
                                                : g_strdup_printf("%" G_GUINT64_FORMAT, place->address)))
            continue;
        int id = (int)json_array_size(related) + 1;
        json_t *location = location_json(to, at);
        json_object_set_new(location, "id", json_integer(id));
        json_array_append_new(related, location);
        g_autofree char *text = mv_location_text(at);
        g_string_append(message, "\n[");
        append_literally(message, text, true);
        g_string_append_printf(message, "](%d)", id);
    }
    return related;
}

/* The choices, and then the place that they lead to. */
static json_t *flows_json(const writer *to, const mv_shown_finding *finding) {
    const GPtrArray *steps = finding->steps;
    json_t *flow = json_array();
    for (guint i = steps->len < MOST_STEPS ? 0 : steps->len - MOST_STEPS + 1; i <= steps->len; i++) {
        const mv_shown_location *at = i < steps->len ? steps->pdata[i] : primary_of(finding);
        json_array_append_new(flow, json_pack("{so}", "location", location_json(to, at)));
    }
    return json_pack("[{s[{so}]}]", "threadFlows", "locations", flow);
}

/* From the text of the line and not its number or its rank, so that it outlasts edits elsewhere. Code scanning reads
 * only primaryLocationLineHash, which its upload action computes where there is a line, and warns of any other. */
static json_t *fingerprints_json(const writer *to, const char *kind, const mv_shown_location *at) {
    bool has_line = at && at->place.file;
    const char *source = has_line ? mv_source_line(&at->place) : NULL;
    g_autofree char *file = g_path_get_basename(has_line ? at->place.file : to->program);
    g_autofree char *key =
        g_strjoin("\n", kind, file, source ? source + strspn(source, " \t") : "", !at ? to->name->tag : "",
                  at && at->place.function ? at->place.function : "", at && at->call ? at->call : "", NULL);
    char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(to->fingerprints, hash)) + 1;
    g_autofree char *fingerprint = g_strdup_printf("%.*s:%d", FINGERPRINT_DIGITS, hash, count);
    g_hash_table_replace(to->fingerprints, hash, GINT_TO_POINTER(count));
    return json_pack("{ss ss*}", "mpiverse/v1", fingerprint, "primaryLocationLineHash", has_line ? NULL : fingerprint);
}

static void append_line(GString *message, const char *label, const char *text) {
    g_string_append_printf(message, "\n%s", label);
    append_literally(message, text, false);
}

static json_t *result_json(const writer *to, const mv_shown_finding *finding) {
    const mv_shown_location *primary = primary_of(finding);
    g_autoptr(GString) message = g_string_new(NULL);
    append_literally(message, finding->message, false);
    json_t *related = related_json(to, finding, message);
    for (guint i = 0; i < finding->notes->len; i++)
        append_line(message, "", finding->notes->pdata[i]);
    if (primary && mv_source_lacks_line(&primary->place))
        append_line(message, "help: ", "build the program with -g to see source lines");
    if (finding->suppression)
        append_line(message, "line for --suppressions: ", finding->suppression);
    append_line(message, "check: ", to->name->title);
    if (finding->schedule)
        append_line(message, "schedule: ", finding->schedule);
    return json_pack("{ss ss so s[o] so so so*}", "ruleId", finding->kind, "level",
                     finding->is_error ? "error" : "warning", "message", message_json(message), "locations",
                     location_json(to, primary), "relatedLocations", related, "partialFingerprints",
                     fingerprints_json(to, finding->kind, primary), "codeFlows",
                     finding->steps->len ? flows_json(to, finding) : NULL);
}

/* About the check as a whole. */
static json_t *remark_json(const writer *to, char *rule, const char *level, char *message) {
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    json_t *remark = result_json(
        to, &(mv_shown_finding){.kind = rule, .message = message, .locations = none, .notes = none, .steps = none});
    json_object_set_new(remark, "level", json_string(level));
    return remark;
}

/* A log with no error reads as a pass, and code scanning drops one whose execution is marked unsuccessful. So the lack
 * of a verdict is a result, and so is each bound of a pass. */
static json_t *results_json(const writer *to, const mv_exploration *result) {
    json_t *results = json_array();
    for (guint i = 0; i < result->findings.all->len; i++)
        json_array_append_new(results, result_json(to, result->findings.all->pdata[i]));
    if (mv_verdict_of(result) == MV_STATUS_NO_VERDICT) {
        g_autofree char *message = g_strconcat("the check is incomplete: ", mv_why_incomplete(result), NULL);
        json_array_append_new(results, remark_json(to, "incomplete", "error", message));
    }
    for (guint i = 0; mv_verdict_of(result) == MV_STATUS_FINE && i < result->bounds->len; i++) {
        const char *bound = result->bounds->pdata[i];
        g_autofree char *message =
            g_strdup_printf("verified only within the bound %s: %s", bound, mv_explanation_of_bound(bound));
        json_array_append_new(results, remark_json(to, "bounded", "note", message));
    }
    return results;
}

void mv_write_sarif(const char *path, const mv_exploration *result, const mv_check_name *name, const char *program,
                    bool is_one_of_many) {
    g_autoptr(GHashTable) fingerprints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *root = root_for(&result->findings);
    g_autofree char *root_uri = uri_of("file://", root);
    writer to = {name, program, root, fingerprints};
    json_t *driver = json_pack("{ss ss so}", "name", "mpiverse", "semanticVersion", MV_VERSION, "rules",
                               mv_sarif_rules(&result->findings));
    json_t *run =
        json_pack("{s{so} s{s{ss}} s[{sb si}] so so}", "tool", "driver", driver, "originalUriBaseIds", ROOT_ID, "uri",
                  root_uri, "invocations", "executionSuccessful", true, "exitCode", mv_verdict_of(result), "properties",
                  mv_json_verdict(result), "results", results_json(&to, result));
    if (is_one_of_many)
        json_object_set_new(run, "automationDetails", json_pack("{ss++}", "id", "mpiverse/", name->tag, "/"));
    mv_write_json_report(path, json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run));
}
