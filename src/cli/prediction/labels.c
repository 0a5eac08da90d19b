#include "cli/prediction/labels.h"

char *mv_format_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    return g_strdup_printf("%.4g %s", bytes, units[unit]);
}

char *mv_format_seconds(double seconds, gboolean exact) {
    static const char *const units[] = {"s", "ms", "µs", "ns"};
    size_t unit = 0;
    for (; seconds > 0 && seconds < 0.9995 && unit + 1 < G_N_ELEMENTS(units); unit++)
        seconds *= 1000;
    int decimals = exact || seconds >= 99.95 ? 0 : seconds >= 9.995 ? 1 : 2;
    return g_strdup_printf("%.*f %s", decimals, seconds, units[unit]);
}
