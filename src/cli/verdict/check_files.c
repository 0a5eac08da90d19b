#include "cli/verdict/check_files.h"

#include "cli/base/diagnostics.h"
#include "cli/base/writing.h"
#include "cli/verdict/report_check.h"
#include "cli/verdict/report_junit.h"
#include "cli/verdict/report_sarif.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void create_folder(const char *folder) {
    if (g_mkdir_with_parents(folder, 0777) != 0)
        mv_refuse("cannot create the folder %s: %s", folder, g_strerror(errno));
}

static void require_creatable(const char *what, const char *folder) {
    g_autofree char *existing = g_canonicalize_filename(folder, NULL);
    while (!g_file_test(existing, G_FILE_TEST_EXISTS))
        strrchr(existing, '/')[strrchr(existing, '/') == existing] = '\0';
    if (!g_file_test(existing, G_FILE_TEST_IS_DIR) || access(existing, W_OK) != 0)
        mv_refuse("cannot write %s to %s: %s is not a folder that can be written", what, folder, existing);
}

/* A report's path that ends in a slash is a folder, which the checks of a test suite share. */
static bool is_shared(const char *path) {
    return path && g_str_has_suffix(path, "/");
}

void mv_require_check_paths(const mv_options *options) {
    const char *reports[] = {options->json, options->junit, options->sarif};
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        if (is_shared(reports[i]))
            require_creatable("reports", reports[i]);
        else if (reports[i] && g_file_test(reports[i], G_FILE_TEST_IS_DIR))
            mv_refuse("cannot write the report '%s': that is not the name of a file; '%s/' would put one in it",
                      reports[i], reports[i]);
        else if (reports[i])
            mv_require_writable("report", reports[i]);
    }
    if (options->schedules)
        require_creatable("schedules", options->schedules);
}

static char *schedule_stem(const mv_options *options, const mv_subject *subject, const mv_check_name *name) {
    bool is_one_of_many =
        options->label || is_shared(options->json) || is_shared(options->junit) || is_shared(options->sarif);
    return is_one_of_many ? g_strdup(name->tag) : g_path_get_basename(subject->path);
}

void mv_write_check_schedules(const mv_options *options, mv_subject *subject, const mv_check_name *check,
                              const mv_findings *findings) {
    const char *folder = options->schedules;
    g_autofree char *stem = schedule_stem(options, subject, check);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < findings->all->len; i++) {
        mv_shown_finding *finding = findings->all->pdata[i];
        if (!finding->is_error)
            continue;
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, finding->kind)) + 1;
        g_hash_table_insert(counts, finding->kind, GINT_TO_POINTER(count));
        g_autofree char *name = count == 1 ? g_strdup_printf("%s.%s.schedule", stem, finding->kind)
                                           : g_strdup_printf("%s.%s.%d.schedule", stem, finding->kind, count);
        subject->digest = subject->digest ? subject->digest : mv_digest_of(subject->path);
        if (folder)
            create_folder(folder);
        finding->schedule = g_build_filename(folder ? folder : name, folder ? name : NULL, NULL);
        mv_schedule schedule = mv_schedule_of(subject, finding);
        if (!folder && access(".", W_OK) != 0) /* the findings matter more */
            finding->schedule = NULL;
        else
            mv_schedule_write(finding->schedule, &schedule);
    }
}

static char *report_file(const char *path, const mv_check_name *name, const char *extension) {
    if (!is_shared(path))
        return g_strdup(path);
    create_folder(path);
    return g_strconcat(path, name->tag, extension, NULL);
}

void mv_write_check_reports(const mv_options *options, const mv_subject *subject, const mv_check_name *name,
                            const mv_exploration *result, double seconds) {
    g_autofree char *json = report_file(options->json, name, ".json");
    g_autofree char *junit = report_file(options->junit, name, ".xml");
    g_autofree char *sarif = report_file(options->sarif, name, ".sarif");
    if (json)
        mv_write_check_json(json, result, options->outcomes);
    if (junit)
        mv_write_junit(junit, result, name, seconds);
    if (sarif)
        mv_write_sarif(sarif, result, name, subject->path, is_shared(options->sarif));
}
