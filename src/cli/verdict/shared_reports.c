#include "cli/verdict/shared_reports.h"

#include "cli/flags/search_options.h"
#include "cli/flags/stale_reports.h"
#include "launch/program.h"

#include <stdlib.h>

static GPtrArray *doubtful;

bool mv_is_shared(const char *path) {
    return path && g_str_has_suffix(path, "/");
}

char *mv_report_file(const char *path, const mv_check_name *name, const char *extension) {
    return mv_is_shared(path) ? g_strconcat(path, name->report, extension, NULL) : g_strdup(path);
}

static void withdraw_doubtful(void) {
    for (guint i = 0; doubtful && i < doubtful->len; i++)
        mv_withdraw_report(doubtful->pdata[i]);
}

static void find_doubtful(const char *folder, const mv_subject *subject, const mv_options *options) {
    g_autofree char *real = realpath(folder, NULL);
    g_autoptr(GDir) listing = real ? g_dir_open(real, 0, NULL) : NULL;
    for (const char *file; listing && (file = g_dir_read_name(listing));)
        if (mv_is_report_of_command(file, subject, options))
            g_ptr_array_add(doubtful, g_build_filename(real, file, NULL));
}

/* A program may be gone, so both of the places count in which -wdir looks for it. */
static void find_all_doubtful(const char *folder, const mv_options *options) {
    g_autofree char *start = g_get_current_dir();
    g_autofree char *entered = options->directory ? realpath(options->directory, NULL) : NULL;
    mv_subject subject = mv_subject_named(options, entered ? entered : start);
    const char *places[] = {start, entered};
    for (size_t place = 0; place < G_N_ELEMENTS(places) && places[place]; place++) {
        for (guint i = 0; i < subject.sections->len; i++) {
            mv_job_section *section = mv_section_at(subject.sections, i);
            g_free(section->path);
            section->path = mv_program_path(section->arguments[0], places[place]);
        }
        find_doubtful(folder, &subject, options);
    }
}

void mv_withdraw_shared_reports_on_failure(const mv_options *options) {
    if (options->command != MV_CHECK || options->asks_about_mpiverse || options->sections->len == 0)
        return;
    doubtful = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < options->reports->len; i++)
        if (mv_is_shared(options->reports->pdata[i]))
            find_all_doubtful(options->reports->pdata[i], options);
    atexit(withdraw_doubtful);
}

void mv_keep_shared_reports(void) {
    g_clear_pointer(&doubtful, g_ptr_array_unref);
}

void mv_withdraw_shared_reports(const mv_options *options, const mv_check_name *name) {
    const char *reports[][2] = {{options->json, ".json"}, {options->junit, ".xml"}, {options->sarif, ".sarif"}};
    mv_keep_shared_reports();
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        g_autofree char *file = mv_report_file(reports[i][0], name, reports[i][1]);
        if (mv_is_shared(reports[i][0]))
            mv_withdraw_report(file);
    }
}
