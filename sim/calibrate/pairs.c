#include "sim/calibrate/pairs.h"

#include "support/diagnostics.h"

void mv_pairs_add(mv_calibration *calibration, mv_level level, mv_pair_test test, long bytes, double seconds) {
    GArray **points = &calibration->pairs[level][test];
    guint at = 0;
    if (!*points)
        *points = g_array_new(FALSE, FALSE, sizeof(mv_point));
    while (at < (*points)->len && g_array_index(*points, mv_point, at).size < bytes)
        at++;
    if (at == (*points)->len || g_array_index(*points, mv_point, at).size > bytes)
        g_array_insert_vals(*points, at, &(mv_point){.size = bytes, .seconds = seconds}, 1);
    mv_point *point = &g_array_index(*points, mv_point, at);
    point->seconds = MIN(point->seconds, seconds);
}

void mv_pairs_fit(mv_calibration *calibration) {
    if (!mv_calibration_has_pairs(calibration))
        mv_refuse("a calibration needs a ping-pong; add the output of osu_latency or of IMB's PingPong");
    for (mv_level level = 0; level < MV_LEVELS; level++) {
        const GArray *points = calibration->pairs[level][MV_PING_PONG];
        long largest = points ? g_array_index(points, mv_point, points->len - 1).size : G_MAXLONG;
        if (largest < 2L * MV_NEVER_COPIED_BYTES)
            mv_warn("the ping-pong for %s ends at %ld bytes, which says little of larger messages; measure up to 1 MiB",
                    mv_level_name(level), largest);
        if (!points && calibration->pairs[level][MV_STREAM])
            mv_warn("the bandwidth test for %s has no effect without a ping-pong of that pair", mv_level_name(level));
    }
}

void mv_print_pairs(FILE *out, const mv_calibration *calibration) {
    fprintf(out, "%-14s %6s %12s %16s %22s\n", "Pair", "sizes", "latency, us", "bandwidth, MB/s",
            "us a message in a row");
    for (mv_level level = 0; level < MV_LEVELS; level++) {
        const GArray *points = calibration->pairs[level][MV_PING_PONG];
        if (!points) {
            fprintf(out, "%-14s not measured\n", mv_level_name(level));
            continue;
        }
        g_autoptr(GArray) pieces = mv_piecewise_join(points, MV_NEVER_COPIED_BYTES);
        double gap = mv_calibrated_gap(calibration, level);
        fprintf(out, "%-14s %6u %12.3f %16.2f", mv_level_name(level), points->len, 1e6 * mv_piecewise_at(pieces, 0),
                1e-6 / g_array_index(pieces, mv_piece, pieces->len - 1).per_byte);
        if (gap > 0)
            fprintf(out, " %22.3f", gap * 1e6);
        fputc('\n', out);
    }
    fflush(out);
}
