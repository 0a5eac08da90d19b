#include "cli/simulation/simgrid_options.h"

#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/units.h"
#include "wire/fitted.h"

#include <string.h>

typedef enum value_kind { ANY, CHOICE, TRUTH, INTEGER, NUMBER, BANDWIDTH, TIME, FACTORS, PENALTIES } value_kind;

typedef struct option {
    const char *keys;
    value_kind kind;
    const char *choices;
    double least, most;
} option;

/* Of all versions from 3.32 on; SimGrid itself refuses what only another version has. */
static const option options[] = {
    {"network/model", CHOICE, .choices = "SMPI LV08 CM02 IB Constant raw ns-3"},
    {"network/optim", CHOICE, .choices = "Lazy Full"},
    {"cpu/optim", CHOICE, .choices = "Lazy Full TI"},
    {"cpu/model", CHOICE, .choices = "Cas01"},
    {"host/model", CHOICE, .choices = "default compound ptask_L07"},
    {"disk/model", CHOICE, .choices = "default S19"},
    {"network/solver cpu/solver disk/solver host/solver", CHOICE, .choices = "maxmin fairbottleneck bmf"},
    {"network/crosstraffic network/maxmin-selective-update cpu/maxmin-selective-update", .kind = TRUTH},
    {"surf/precision maxmin/precision bmf/precision precision/bmf", NUMBER, .least = 1e-30, .most = 1},
    {"network/TCP-gamma network/weight-S", NUMBER, .least = 0, .most = 1e30},
    {"maxmin/concurrency-limit", INTEGER, .least = -1, .most = G_MAXINT},
    {"bmf/max-iterations", INTEGER, .least = 1, .most = G_MAXINT},
    {"network/loopback-bw", .kind = BANDWIDTH},
    {"network/loopback-lat", .kind = TIME},
    {"smpi/bw-factor network/bandwidth-factor", FACTORS, .least = 1e-30, .most = 1e30},
    {"smpi/lat-factor network/latency-factor", FACTORS, .least = 0, .most = 1e30},
    {"smpi/IB-penalty-factors", PENALTIES, .least = 1e-30, .most = 1e30},
    {"ns3/TcpModel ns3/NetworkModel ns3/seed", .kind = ANY},
    {"path plugin plugin/dvfs/governor plugin/dvfs/sampling-rate plugin/dvfs/min-pstate plugin/dvfs/max-pstate",
     .kind = ANY},
};

static char *choice_in(const mv_cfg *setting, const char *choices) {
    char *chosen = mv_listed_spelling(setting->value, choices);
    if (!chosen)
        mv_refuse("%s takes one of %s, not '%s'%s", setting->where, g_strjoinv(", ", g_strsplit(choices, " ", -1)),
                  setting->value, mv_advice_among(setting->value, choices, ""));
    return chosen;
}

static double number_in(const mv_cfg *setting, const option *rule, const char *text) {
    double number;
    if (!mv_real_number(text, &number) || number < rule->least || number > rule->most)
        mv_refuse("%s takes a number from %g to %g, with a decimal point and no unit, not '%s'", setting->where,
                  rule->least, rule->most, text);
    return number;
}

/* SIZE:FACTOR;... or one factor. SimGrid 3.32 takes only the first form for smpi/ and only the second for network/. */
static char *factors_in(const mv_cfg *setting, const option *rule) {
    bool is_of_smpi = g_str_has_prefix(setting->key, "smpi/");
    if (is_of_smpi && strcmp(setting->value, MV_FITTED) == 0)
        return g_strdup(MV_FITTED);
    if (!strchr(setting->value, ':'))
        return g_strdup_printf("%s%.17g", is_of_smpi ? "0:" : "", number_in(setting, rule, setting->value));
    g_auto(GStrv) steps = g_strsplit(setting->value, ";", -1);
    GString *result = g_string_new(NULL);
    for (char **step = steps; *step; step++) {
        g_auto(GStrv) parts = g_strsplit(g_strstrip(*step), ":", 2);
        long size = 0;
        if (!parts[0])
            continue;
        if (!parts[1] || !mv_whole_number(parts[0], 0, G_MAXINT, &size))
            mv_refuse("%s takes BYTES:FACTOR, or several with ';' between them, not '%s'", setting->where, *step);
        g_string_append_printf(result, "%s%ld:%.17g", result->len ? ";" : "", size, number_in(setting, rule, parts[1]));
    }
    return g_string_free(result, FALSE);
}

static char *penalties_in(const mv_cfg *setting, const option *rule) {
    g_auto(GStrv) parts = g_strsplit(setting->value, ";", -1);
    double numbers[3];
    if (g_strv_length(parts) != G_N_ELEMENTS(numbers))
        mv_refuse("%s takes three numbers, like 0.965;0.925;1.35, not '%s'", setting->where, setting->value);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        numbers[i] = number_in(setting, rule, parts[i]);
    return g_strdup_printf("%.17g;%.17g;%.17g", numbers[0], numbers[1], numbers[2]);
}

static char *value_in(const mv_cfg *setting, const option *rule) {
    switch (rule->kind) {
    case CHOICE:
        return choice_in(setting, rule->choices);
    case TRUTH:
        return g_strdup(mv_cfg_truth(setting) ? "yes" : "no");
    case INTEGER:
        return g_strdup_printf("%ld", mv_cfg_integer(setting, (long)rule->least, (long)rule->most));
    case NUMBER: /* as it was typed, since errors quote it */
        number_in(setting, rule, setting->value);
        return mv_plain(setting->value);
    case BANDWIDTH:
    case TIME:
        return g_strdup_printf(
            "%.17g", mv_quantity_of(setting->where, rule->kind == TIME ? MV_TIME : MV_BANDWIDTH, setting->value));
    case FACTORS:
        return factors_in(setting, rule);
    case PENALTIES:
        return penalties_in(setting, rule);
    case ANY:
        break;
    }
    if (strcmp(setting->value, "help") == 0)
        mv_refuse("%s: SimGrid's manual lists its values", setting->where);
    return g_strdup(setting->value);
}

char *mv_simgrid_value(const mv_cfg *setting) {
    for (const option *rule = options; rule < options + G_N_ELEMENTS(options); rule++)
        if (mv_is_among(setting->key, rule->keys))
            return value_in(setting, rule);
    return NULL;
}

char *mv_simgrid_keys(void) {
    GString *keys = g_string_new(NULL);
    for (const option *rule = options; rule < options + G_N_ELEMENTS(options); rule++)
        g_string_append_printf(keys, "%s%s", keys->len ? " " : "", rule->keys);
    return g_string_free(keys, FALSE);
}
