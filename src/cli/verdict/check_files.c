#include "cli/verdict/check_files.h"

#include "cli/verdict/report_check.h"
#include "cli/verdict/report_junit.h"
#include "cli/verdict/report_sarif.h"
#include "cli/verdict/shared_reports.h"
#include "support/diagnostics.h"
#include "support/file_roles.h"
#include "support/writing.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void require_creatable(const char *what, const char *folder) {
    g_autofree char *existing = g_canonicalize_filename(folder, NULL);
    while (!g_file_test(existing, G_FILE_TEST_EXISTS))
        strrchr(existing, '/')[strrchr(existing, '/') == existing] = '\0';
    if (!g_file_test(existing, G_FILE_TEST_IS_DIR) || access(existing, W_OK) != 0)
        mv_refuse("cannot write %s to %s: %s is not a folder that can be written", what, folder, existing);
}

static void require_report(const char *path, const mv_check_name *name, const char *extension) {
    g_autofree char *file = mv_report_file(path, name, extension);
    if (mv_is_shared(path))
        require_creatable("reports", path);
    else if (path && g_file_test(path, G_FILE_TEST_IS_DIR))
        mv_refuse("cannot write the report '%s': that is not the name of a file; '%s/' would put one in it", path,
                  path);
    if (path && (!mv_is_shared(path) || g_file_test(path, G_FILE_TEST_IS_DIR)))
        mv_require_writable("report", file);
}

void mv_require_check_paths(const mv_options *options, const mv_check_name *name) {
    require_report(options->json, name, ".json");
    require_report(options->junit, name, ".xml");
    require_report(options->sarif, name, ".sarif");
    if (options->schedules)
        require_creatable("schedules", options->schedules);
}

static bool is_free_for(const mv_schedule *schedule, const char *path) {
    struct stat file;
    return !mv_has_role(path) && mv_reserve_name(path) &&
           (lstat(path, &file) != 0 || mv_schedule_supersedes(schedule, path));
}

/* Its stem is the first that is free of the program's name, the check's tag, and that with a number. */
static char *schedule_path(const mv_options *options, const mv_check_name *check, const mv_schedule *schedule,
                           int count) {
    g_autofree char *program = mv_section_name(mv_section_at(schedule->subject.sections, 0));
    g_autofree char *end = count == 1 ? g_strdup_printf(".%s.schedule", schedule->kind)
                                      : g_strdup_printf(".%s.%d.schedule", schedule->kind, count);
    bool needs_tag = options->label || mv_is_shared(options->json) || mv_is_shared(options->junit) ||
                     mv_is_shared(options->sarif) || strlen(program) + strlen(end) > MV_LONGEST_OUTPUT_NAME;
    for (int attempt = needs_tag;; attempt++) {
        g_autofree char *name = attempt < 2 ? g_strconcat(attempt ? check->tag : program, end, NULL)
                                            : g_strdup_printf("%s-%d%s", check->tag, attempt, end);
        g_autofree char *path = options->schedules ? g_build_filename(options->schedules, name, NULL) : g_strdup(name);
        if (is_free_for(schedule, path))
            return g_steal_pointer(&path);
    }
}

void mv_write_check_schedules(const mv_options *options, const mv_subject *subject, const mv_check_name *check,
                              const mv_findings *findings) {
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < findings->all->len; i++) {
        mv_shown_finding *finding = findings->all->pdata[i];
        if (!finding->is_error)
            continue;
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, finding->kind)) + 1;
        g_hash_table_insert(counts, finding->kind, GINT_TO_POINTER(count));
        int error = options->schedules && g_mkdir_with_parents(options->schedules, 0777) != 0 ? errno : 0;
        mv_schedule schedule = mv_schedule_of(subject, finding);
        g_autofree char *path = schedule_path(options, check, &schedule, count);
        error = error ? error : mv_schedule_write(path, &schedule);
        if (error) /* the finding matters more */
            mv_warn("cannot write the schedule %s: %s", path, g_strerror(error));
        finding->schedule = error ? NULL : g_steal_pointer(&path);
    }
}

static char *report_file(const char *path, const mv_check_name *name, const char *extension) {
    if (mv_is_shared(path) && g_mkdir_with_parents(path, 0777) != 0)
        mv_refuse("cannot create the folder %s: %s", path, g_strerror(errno));
    return mv_report_file(path, name, extension);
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
        mv_write_sarif(sarif, result, name, mv_section_at(subject->sections, 0)->path, mv_is_shared(options->sarif));
}
