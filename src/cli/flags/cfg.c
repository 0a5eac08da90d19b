#include "cli/flags/cfg.h"

#include "sim/platform/platform_file.h"
#include "support/diagnostics.h"
#include "support/spelling.h"

#include <string.h>

/* SimGrid 3.32 has these keys too, but the models SMPI and IB read only the old ones. */
static void set_old_factor(GTree *settings, const char *key, const char *value) {
    static const char *const renamed[][2] = {{"network/bandwidth-factor", "smpi/bw-factor"},
                                             {"network/latency-factor", "smpi/lat-factor"}};
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
        if (strcmp(key, renamed[i][0]) == 0)
            g_tree_replace(settings, g_strdup(renamed[i][1]), g_strstrip(g_strdup(value)));
}

static void set(GTree *settings, const char *setting) {
    const char *colon = strchr(setting, ':');
    if (!colon || colon == setting)
        mv_refuse("--cfg takes KEY:VALUE, not '%s'", setting);
    g_autofree char *key = g_strndup(setting, (gsize)(colon - setting));
    g_tree_replace(settings, g_strdup(mv_cfg_old_key(g_strstrip(key))), g_strstrip(g_strdup(colon + 1)));
    set_old_factor(settings, key, colon + 1);
}

static int by_key(const void *a, const void *b, void *unused) {
    (void)unused;
    return strcmp(a, b);
}

static GTree *set_all(GTree *settings, const GPtrArray *earlier, const GPtrArray *from_command_line) {
    for (guint i = 0; earlier && i < earlier->len; i++)
        set(settings, earlier->pdata[i]);
    for (guint i = 0; i < from_command_line->len; i++) {
        g_autofree char *plain = mv_plain(from_command_line->pdata[i]);
        /* One --cfg may hold several. A value may hold blanks and commas too, so only a key ends it. */
        g_auto(GStrv) words = g_regex_split_simple(
            "[\\s,]++(?=[A-Za-z][\\w-]*/[\\w/-]*:|(?:path|plugin|tracing|model-check|help-nostop):)", plain,
            G_REGEX_RAW, 0);
        for (char **word = words; *word; word++)
            if (**word)
                set(settings, *word);
    }
    return settings;
}

GTree *mv_cfg_given(const GPtrArray *earlier, const GPtrArray *from_command_line) {
    return set_all(g_tree_new_full(by_key, NULL, g_free, g_free), earlier, from_command_line);
}

GTree *mv_cfg_merge(const GPtrArray *earlier, const GPtrArray *from_command_line) {
    GTree *settings = g_tree_new_full(by_key, NULL, g_free, g_free);
    set(settings, MV_USUAL_MODEL);
    set(settings, MV_USUAL_PRECISION);
    return set_all(settings, earlier, from_command_line);
}

bool mv_cfg_truth(const mv_cfg *setting) {
    g_autofree char *lower = g_ascii_strdown(setting->value, -1);
    if (!mv_is_among(lower, "yes on true 1 no off false 0"))
        mv_refuse("%s takes yes or no, not '%s'", setting->where, setting->value);
    return mv_is_among(lower, "yes on true 1");
}

long mv_cfg_integer(const mv_cfg *setting, long least, long most) {
    long number = 0;
    if (!mv_whole_number(setting->value, least, most, &number))
        mv_refuse("%s takes a whole number from %ld to %ld, not '%s'", setting->where, least, most, setting->value);
    return number;
}
