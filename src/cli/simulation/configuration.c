#include "cli/simulation/configuration.h"

#include "cli/simulation/algorithm_options.h"
#include "cli/simulation/cost_options.h"
#include "cli/simulation/simgrid_options.h"
#include "launch/job.h"
#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/units.h"

#include <string.h>

/* One reason for SimGrid's kernel is enough. */
static void choose_kernel(GString *job, bool needs_simgrid) {
    if (needs_simgrid)
        mv_job_add(job, "needs-simgrid-kernel", "1");
}

static bool honour(GString *job, const mv_cfg *setting) {
    const char *key = setting->key, *value = setting->value;
    if (strcmp(key, "smpi/simulate-computation") == 0)
        mv_job_add(job, "measure-computation", "%d", mv_cfg_truth(setting));
    else if (strcmp(key, "smpi/host-speed") == 0)
        mv_job_add(job, "machine-speed", "%a",
                   strcmp(value, "auto") == 0 ? 0 : mv_quantity_of(setting->where, MV_SPEED, value));
    else if (strcmp(key, "smpi/cpu-threshold") == 0) /* a negative one turns measuring off */
        mv_job_add(job, "least-measured", "%a",
                   value[0] == '-' ? G_MAXDOUBLE : mv_quantity_of(setting->where, MV_TIME, value));
    else if (strcmp(key, "smpi/send-is-detached-thresh") == 0)
        mv_job_add(job, "eager-limit", "%ld", mv_cfg_integer(setting, 0, G_MAXINT));
    else if (strcmp(key, "smpi/async-small-thresh") == 0)
        mv_job_add(job, "at-once-limit", "%ld", mv_cfg_integer(setting, 0, G_MAXINT));
    else if (strcmp(key, "smpi/grow-injected-times") == 0)
        return !mv_cfg_truth(setting);
    else if (strcmp(key, "contexts/stack-size") == 0)
        mv_job_add(job, "stack-bytes", "%ld", 1024 * mv_cfg_integer(setting, 16, 1 << 30));
    else if (strcmp(key, "mpiverse/simgrid-kernel") == 0)
        choose_kernel(job, mv_cfg_truth(setting));
    else if (strcmp(key, "tracing") == 0 || strcmp(key, "tracing/smpi") == 0)
        mv_job_add(job, key, "%d", mv_cfg_truth(setting));
    else if (strcmp(key, "tracing/filename") == 0)
        mv_job_add(job, key, "%s", value);
    else
        return mv_honour_cost_option(job, setting) || mv_honour_algorithm_option(job, setting);
    return true;
}

/* These concern SMPI's own workings, or parts of SimGrid that are not used. */
static bool has_no_effect(const char *key) {
    static const char *const families[] = {"smpi/", "mpiverse/",  "contexts/", "tracing",  "model-check", "debug/",
                                           "msg/",  "exception/", "cmonkey/",  "storage/", "help-nostop"};
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_str_has_prefix(key, families[i]))
            return true;
    return false;
}

/* Whether sim/fluid.c does what SimGrid's kernel does under this setting. */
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

static bool is_model(GTree *settings, const char *name) {
    return g_ascii_strcasecmp(g_tree_lookup(settings, "network/model"), name) == 0;
}

static void set_default(GTree *settings, const char *key, const char *value) {
    if (!g_tree_lookup(settings, key))
        g_tree_insert(settings, g_strdup(key), g_strdup(value));
}

static bool goes_by_size(GTree *settings, const char *key) {
    const char *value = g_tree_lookup(settings, key);
    return value && strchr(value, ':');
}

/* In SimGrid 3.32 only SMPI's model has factors by size. The other two are that model with other defaults. */
static void allow_factors_by_size(GTree *settings) {
    static const char *const models[][4] = {{"LV08", "0.97", "13.01", "20537"}, {"CM02", "1", "1", "0"}};
    if (!goes_by_size(settings, "network/bandwidth-factor") && !goes_by_size(settings, "network/latency-factor"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        if (!is_model(settings, models[i][0]))
            continue;
        g_tree_replace(settings, g_strdup("network/model"), g_strdup("SMPI"));
        set_default(settings, "smpi/bw-factor", models[i][1]);
        set_default(settings, "smpi/lat-factor", models[i][2]);
        set_default(settings, "network/weight-S", models[i][3]);
    }
}

/* Whether mv_cfg_merge has put it under the key that the model reads. */
static bool has_old_key(GTree *settings, const char *key) {
    return mv_is_among(key, "network/bandwidth-factor network/latency-factor") &&
           (is_model(settings, "SMPI") || is_model(settings, "IB"));
}

static void add_to_job(GString *job, GTree *settings, const mv_cfg *setting) {
    if (honour(job, setting))
        return;
    g_autofree char *value = mv_simgrid_value(setting);
    if (value) {
        choose_kernel(job, !keeps_model_fluid(setting->key, value));
        if (!has_old_key(settings, setting->key))
            mv_job_add(job, "cfg", "%s:%s", setting->key, value);
    } else if (has_no_effect(setting->key)) {
        mv_warn("the option %s is not supported, and has no effect", setting->key);
    } else {
        g_autofree char *keys = mv_simgrid_keys(), *advice = mv_advice_among(setting->key, keys, "");
        mv_refuse("%s is no option of SimGrid or mpiverse%s", setting->where, *advice ? advice : "; leave it out");
    }
}

void mv_configure(GString *job, GTree *settings, GHashTable *origins) {
    allow_factors_by_size(settings);
    for (GTreeNode *node = g_tree_node_first(settings); node; node = g_tree_node_next(node)) {
        const char *key = g_tree_node_key(node), *value = g_tree_node_value(node);
        g_autofree char *whole = g_strconcat(key, ":", value, NULL);
        const char *origin = origins ? g_hash_table_lookup(origins, whole) : NULL;
        g_autofree char *where =
            origin ? g_strconcat(origin, ": the option ", key, NULL) : g_strconcat("--cfg=", key, NULL);
        add_to_job(job, settings, &(mv_cfg){key, value, where});
    }
}

bool mv_asks_for_smpi(const GPtrArray *earlier, const GPtrArray *from_command_line) {
    g_autoptr(GTree) given = mv_cfg_given(earlier, from_command_line);
    for (GTreeNode *node = g_tree_node_first(given); node; node = g_tree_node_next(node))
        if (g_str_has_prefix(g_tree_node_key(node), "network/") ||
            mv_is_among(g_tree_node_key(node), "smpi/bw-factor smpi/lat-factor smpi/os smpi/ois smpi/or "
                                               "smpi/async-small-thresh mpiverse/copy-cost surf/precision"))
            return true;
    return false;
}
