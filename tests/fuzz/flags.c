#include "tests/fuzz/support/harness.h"

#include "cli/flags/options.h"
#include "cli/flags/sweep.h"
#include "cli/simulation/algorithm_options.h"
#include "cli/simulation/configuration.h"
#include "cli/wrappers/exec_options.h"
#include "support/units.h"

#include <math.h>
#include <string.h>

static void require_rising(GArray *values) {
    g_assert_true(values->len > 0 && g_array_index(values, long, 0) >= 0);
    for (guint i = 1; i < values->len; i++)
        g_assert_true(g_array_index(values, long, i - 1) < g_array_index(values, long, i));
    g_array_unref(values);
}

/* SimGrid's spelling must mean the same. */
static void require_stable(mv_dimension dimension, const char *text) {
    mv_quantity first = mv_quantity_parse(dimension, text ? text : "");
    mv_quantity second = first.fault ? (mv_quantity){0} : mv_quantity_parse(dimension, first.spelling);
    g_assert_true(isfinite(first.value) && first.value >= 0 && second.value == first.value);
    g_free(first.fault);
    g_free(first.spelling);
    g_free(second.spelling);
}

static void read_flags(mv_command command, char **words) {
    mv_options options = mv_options_preview(command, words[0], words + 1);
    g_autoptr(GString) job = g_string_new(NULL);
    require_stable(MV_BANDWIDTH, options.bandwidth);
    require_stable(MV_TIME, options.latency);
    require_stable(MV_SPEED, options.operands[0]);
    if (options.sizes)
        require_rising(mv_sweep_of_sizes("--sizes", options.sizes));
    if (options.rank_counts)
        require_rising(mv_sweep_of_counts("-np", options.rank_counts, MV_MOST_RANKS));
    g_autoptr(GTree) settings = mv_cfg_merge(NULL, options.configuration);
    mv_configure(job, settings, NULL);
    mv_job_force_algorithms(job, options.algorithms);
}

/* A command line, with a word on each line. */
void mv_fuzz(const mv_fuzz_input *input) {
    g_auto(GStrv) words = g_strsplit_set(input->bytes, "\n", -1);
    if (!words[0])
        return;
    if (strcmp(words[0], "exec") == 0) {
        mv_exec_options options = mv_exec_options_parse(words + 1);
        g_assert_true(options.fault || options.job->len > 0);
    } else {
        read_flags(words[0][0] == 'p' ? MV_PREDICT : words[0][0] == 'c' ? MV_CHECK | MV_CALIBRATE : MV_RUN, words);
    }
}
