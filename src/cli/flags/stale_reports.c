#include "cli/flags/stale_reports.h"

#include "support/file_roles.h"
#include "support/own_outputs.h"
#include "support/writing.h"

#include <stdlib.h>

static GPtrArray *named;

void mv_withdraw_report(const char *path) {
    if (!mv_is_input(path) && mv_is_report(path))
        mv_remove_output(path);
}

void mv_withdraw_named_reports(void) {
    g_autoptr(GPtrArray) paths = g_steal_pointer(&named);
    for (guint i = 0; paths && i < paths->len; i++)
        mv_withdraw_report(paths->pdata[i]);
}

void mv_keep_named_reports(void) {
    g_clear_pointer(&named, g_ptr_array_unref);
}

void mv_take_named_files(const mv_options *options) {
    g_autofree char *here = g_get_current_dir();
    if (options->asks_about_mpiverse)
        return;
    mv_note_input("input", "/dev/stdin");
    mv_note_inputs_among("argument", options->operands, options->directory);
    for (guint i = 0; i < options->sections->len; i++)
        mv_note_inputs_among("variable's file", mv_section_at(options->sections, i)->variables, options->directory);
    for (guint i = 0; i < options->inputs->len; i++)
        mv_note_input("input", options->inputs->pdata[i]);
    named = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < options->reports->len; i++) {
        const char *path = options->reports->pdata[i];
        g_ptr_array_add(named, *path == '/' ? g_strdup(path) : g_build_filename(here, path, NULL));
    }
    if (options->resume || options->command == MV_REPLAY)
        atexit(mv_withdraw_named_reports);
    else
        mv_withdraw_named_reports();
}
