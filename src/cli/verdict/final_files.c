#include "cli/verdict/final_files.h"

#include "cli/verdict/apply_layer.h"
#include "cli/verdict/report_check.h"
#include "launch/layers.h"
#include "support/diagnostics.h"
#include "wire/journal.h"

/* A schedule with no choices is that of the first execution. */
static bool repeat_first_execution(const mv_subject *subject) {
    g_autoptr(GPtrArray) no_choices = g_ptr_array_new();
    GString *job = mv_job_for_replay(&(mv_schedule){*subject, "", "0", no_choices});
    mv_job_add(job, "keeps-files", "1");
    mv_exploration again = mv_explore_once(subject, job, NULL);
    return mv_verdict_of(&again) == MV_STATUS_FINE;
}

void mv_leave_files(const mv_subject *subject, mv_exploration *result, bool may_lie_elsewhere) {
    g_autofree char *kept = g_strconcat(mv_layers_folder(), MV_KEPT_LAYER, NULL);
    if (g_ptr_array_find_with_equal_func(result->bounds, "suppressions", g_str_equal, NULL))
        return; /* the first execution may have stopped half way through a file */
    if (may_lie_elsewhere && !g_file_test(kept, G_FILE_TEST_IS_DIR) && !repeat_first_execution(subject))
        mv_findings_warn(
            &result->findings, "nondeterminism",
            "the first execution has not come to its end when it was repeated for the files that it leaves");
    else if (g_file_test(kept, G_FILE_TEST_IS_DIR))
        mv_apply_layer(kept);
}
