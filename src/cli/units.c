#include "cli/units.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* 0 if `unit` is not `base` behind one of the prefixes, each `step` times the one before. */
static double scaled(const char *unit, const char *base, const char *prefixes, double step) {
    g_auto(GStrv) list = g_strsplit(prefixes, " ", -1);
    double scale = 1;
    for (char **prefix = list; *prefix; prefix++) {
        if (g_str_has_prefix(unit, *prefix) && strcmp(unit + strlen(*prefix), base) == 0)
            return scale;
        scale *= step;
    }
    return 0;
}

static double rate_scale(const char *unit, const char *base) {
    return fmax(scaled(unit, base, " k M G T P E Z Y", 1000), scaled(unit, base, " Ki Mi Gi Ti Pi Ei Zi Yi", 1024));
}

static double time_scale(const char *unit) {
    static const struct {
        const char *name;
        double seconds;
    } long_units[] = {{"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}};
    for (size_t i = 0; i < G_N_ELEMENTS(long_units); i++)
        if (strcmp(unit, long_units[i].name) == 0)
            return long_units[i].seconds;
    return scaled(unit, "s", " m u n p", 1e-3);
}

static double scale_of(mv_dimension dimension, const char *unit) {
    if (dimension == MV_BANDWIDTH)
        return fmax(rate_scale(unit, "Bps"), rate_scale(unit, "bps") / 8);
    if (dimension == MV_TIME)
        return time_scale(unit);
    return fmax(scaled(unit, "f", " k M G T P E Z Y", 1000),
                scaled(unit, "flops", " kilo mega giga tera peta exa zeta yotta", 1000));
}

static char *respell(mv_dimension dimension, const char *written) {
    static const char *const usual[] = {[MV_BANDWIDTH] = "Bps", [MV_TIME] = "s", [MV_SPEED] = "f"};
    static const char *const synonyms[][2] = {
        {" ", ""},        {"\u00a0", ""}, {"\u202f", ""}, {"\u00b5", "u"}, {"\u03bc", "u"},
        {"bit/s", "bps"}, {"/s", "ps"},   {"Kb", "kb"},   {"KB", "kB"},    {"sec", "s"},
    };
    GString *unit = g_string_new(written);
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
        g_string_replace(unit, synonyms[i][0], synonyms[i][1], 0);
    if (dimension == MV_SPEED && unit->len == strlen("Gflops") && g_ascii_strcasecmp(unit->str + 1, "flops") == 0)
        g_string_printf(unit, "%cf", unit->str[0]);
    if (unit->len == 0)
        g_string_assign(unit, usual[dimension]);
    return g_string_free(unit, FALSE);
}

mv_quantity mv_quantity_parse(mv_dimension dimension, const char *text) {
    static const char *const examples[] = {
        [MV_BANDWIDTH] = "10Gbps for bits or 1.25GBps for bytes a second",
        [MV_TIME] = "2us, 0.5ms or 1s",
        [MV_SPEED] = "2Gf, in floating-point operations a second",
    };
    char *rest;
    text += strspn(text, " \t");
    double number = g_ascii_strtod(text, &rest);
    g_autofree char *unit = respell(dimension, rest);
    double scale = scale_of(dimension, unit);
    if (rest == text || !isfinite(number))
        return (mv_quantity){.fault = g_strdup_printf("is not a number; write it like %s", examples[dimension])};
    if (*rest == ',')
        return (mv_quantity){.fault = g_strdup("has a comma; write a decimal point, and no separator for thousands")};
    if (scale == 0)
        return (mv_quantity){
            .fault = g_strdup_printf("has the unknown unit '%s'; write it like %s", unit, examples[dimension])};
    if (number < 0 || (number == 0 && dimension == MV_BANDWIDTH))
        return (mv_quantity){.fault = g_strdup_printf("is %s; it must be %s", number < 0 ? "negative" : "zero",
                                                      dimension == MV_TIME ? "0 or more" : "more than 0")};
    return (mv_quantity){.value = number * scale,
                         .spelling = g_strdup_printf("%.*s%s", (int)(rest - text), text, unit)};
}
