#include "cli/configuration.h"

#include "cli/algorithm_options.h"
#include "cli/cost_options.h"
#include "cli/diagnostics.h"
#include "cli/launch.h"
#include "cli/units.h"

#include <string.h>

static bool truth_of(const char *key, const char *value) {
    static const char *const yes[] = {"yes", "on", "true", "1", NULL}, *const no[] = {"no", "off", "false", "0", NULL};
    g_autofree char *lower = g_ascii_strdown(value, -1);
    if (!g_strv_contains(yes, lower) && !g_strv_contains(no, lower))
        mv_refuse("--cfg=%s takes yes or no, not '%s'", key, value);
    return g_strv_contains(yes, lower);
}

static double quantity_of(const char *key, mv_dimension dimension, const char *value) {
    mv_quantity quantity = mv_quantity_parse(dimension, value);
    if (quantity.fault)
        mv_refuse("--cfg=%s: '%s' %s", key, value, quantity.fault);
    g_free(quantity.spelling);
    return quantity.value;
}

static long integer_of(const char *key, const char *value, long least, long most) {
    gint64 number = 0;
    if (!g_ascii_string_to_signed(value, 10, least, most, &number, NULL))
        mv_refuse("--cfg=%s takes a whole number from %ld to %ld, not '%s'", key, least, most, value);
    return number;
}

static bool honour(GString *job, const char *key, const char *value) {
    if (strcmp(key, "smpi/simulate-computation") == 0)
        mv_job_add(job, "measure-computation", "%d", truth_of(key, value));
    else if (strcmp(key, "smpi/host-speed") == 0)
        mv_job_add(job, "machine-speed", "%a", strcmp(value, "auto") == 0 ? 0 : quantity_of(key, MV_SPEED, value));
    else if (strcmp(key, "smpi/cpu-threshold") == 0) /* a negative one turns measuring off */
        mv_job_add(job, "least-measured", "%a", value[0] == '-' ? G_MAXDOUBLE : quantity_of(key, MV_TIME, value));
    else if (strcmp(key, "smpi/send-is-detached-thresh") == 0)
        mv_job_add(job, "eager-limit", "%ld", integer_of(key, value, 0, G_MAXINT));
    else if (strcmp(key, "smpi/async-small-thresh") == 0)
        mv_job_add(job, "at-once-limit", "%ld", integer_of(key, value, 0, G_MAXINT));
    else if (strcmp(key, "smpi/grow-injected-times") == 0)
        return !truth_of(key, value);
    else if (strcmp(key, "contexts/stack-size") == 0)
        mv_job_add(job, "stack-bytes", "%ld", 1024 * integer_of(key, value, 16, 1 << 30));
    else if (strcmp(key, "mpiverse/simgrid-kernel") == 0)
        mv_job_add(job, "wants-simgrid-kernel", "%d", truth_of(key, value));
    else if (strcmp(key, "tracing") == 0 || strcmp(key, "tracing/smpi") == 0)
        mv_job_add(job, key, "%d", truth_of(key, value));
    else if (strcmp(key, "tracing/filename") == 0)
        mv_job_add(job, key, "%s", value);
    else
        return mv_honour_cost_option(job, key, value);
    return true;
}

static bool is_for_simgrid(const char *key) {
    static const char *const of_the_network[] = {"smpi/bw-factor", "smpi/lat-factor", "smpi/IB-penalty-factors", NULL};
    static const char *const elsewhere[] = {"smpi/", "mpiverse/", "contexts/", "tracing", "model-check"};
    for (size_t i = 0; i < G_N_ELEMENTS(elsewhere); i++)
        if (g_str_has_prefix(key, elsewhere[i]))
            return g_strv_contains(of_the_network, key);
    return true;
}

/* Whether sim/fluid does what SimGrid's kernel does under this setting. */
static bool keeps_model_fluid(const char *key, const char *value) {
    static const char *const models[] = {"SMPI", "LV08", "CM02", NULL};
    static const char *const parameters[] = {"surf/precision",
                                             "smpi/bw-factor",
                                             "smpi/lat-factor",
                                             "network/bandwidth-factor",
                                             "network/latency-factor",
                                             "network/TCP-gamma",
                                             "network/crosstraffic",
                                             "network/weight-S",
                                             "network/loopback-bw",
                                             "network/loopback-lat",
                                             NULL};
    return strcmp(key, "network/model") == 0 ? g_strv_contains(models, value) : g_strv_contains(parameters, key);
}

/* SimGrid 3.32 knows only the old names of these, and later versions know both. */
static const char *old_name_of(const char *key) {
    static const char *const renamed[][2] = {{"precision/timing", "surf/precision"},
                                             {"precision/work-amount", "maxmin/precision"}};
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
        if (strcmp(key, renamed[i][0]) == 0)
            return renamed[i][1];
    return key;
}

static void set(GTree *settings, const char *setting) {
    const char *colon = strchr(setting, ':');
    if (!colon || colon == setting)
        mv_refuse("--cfg takes KEY:VALUE, not '%s'", setting);
    g_autofree char *key = g_strndup(setting, (gsize)(colon - setting));
    g_tree_replace(settings, g_strdup(old_name_of(key)), g_strdup(colon + 1));
}

static gboolean add_to_job(void *key, void *value, void *job) {
    if (honour(job, key, value) || mv_honour_algorithm_option(job, key, value))
        return FALSE;
    if (strcmp(value, "help") == 0)
        mv_refuse("--cfg=%s: SimGrid's manual lists its values", (const char *)key);
    if (g_str_has_suffix(key, "/precision") && !(g_ascii_strtod(value, NULL) > 0))
        mv_refuse("--cfg=%s takes a number above 0, not '%s'", (const char *)key, (const char *)value);
    if (is_for_simgrid(key) && !keeps_model_fluid(key, value))
        mv_job_add(job, "needs-simgrid-kernel", "1");
    if (is_for_simgrid(key))
        mv_job_add(job, "cfg", "%s:%s", (const char *)key, (const char *)value);
    else
        mv_warn("the option %s is not supported, and has no effect", (const char *)key);
    return FALSE;
}

static int by_key(const void *a, const void *b, void *unused) {
    (void)unused;
    return strcmp(a, b);
}

void mv_configure(GString *job, const GPtrArray *from_platform, const GPtrArray *from_command_line) {
    g_autoptr(GTree) settings = g_tree_new_full(by_key, NULL, g_free, g_free);
    set(settings, "network/model:SMPI"); /* smpirun's defaults, so that times compare */
    set(settings, "surf/precision:1e-9");
    for (guint i = 0; i < from_platform->len; i++)
        set(settings, from_platform->pdata[i]);
    for (guint i = 0; i < from_command_line->len; i++) {
        g_auto(GStrv) words = g_regex_split_simple("\\s+|,(?=[\\w/-]+:)", from_command_line->pdata[i], G_REGEX_RAW, 0);
        for (char **word = words; *word; word++)
            if (**word)
                set(settings, *word);
    }
    g_tree_foreach(settings, add_to_job, job);
}
