#include "sim/calibrate/importing.h"

#include "sim/calibrate/pairs.h"
#include "sim/calibrate/published.h"
#include "support/diagnostics.h"

enum { MOST_SECONDS = 3600 };

static mv_level level_named_by(const char *path) {
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *name = g_strdelimit(g_ascii_strdown(base, -1), "- ", '_');
    for (mv_level level = 0; level < MV_LEVELS; level++)
        if (g_str_has_prefix(name, mv_level_name(level)))
            return level;
    mv_warn("%s is taken to be of ranks on two nodes; say which pair it is of with --other-node, --other-socket, "
            "--same-socket or --same-cache in place of --import",
            path);
    return MV_OTHER_NODE;
}

static void add_table(mv_calibration *calibration, const mv_published *table, mv_level level) {
    mv_pair_test test = table->kind == MV_LATENCY_BENCHMARK ? MV_PING_PONG : MV_STREAM;
    for (guint i = 0; i < table->points->len; i++) {
        mv_published_point point = g_array_index(table->points, mv_published_point, i);
        if (!(point.mean > 0 && point.mean <= MOST_SECONDS))
            mv_refuse("%s: a message of %ld bytes cannot take %g s; is it the benchmark's own output?", table->path,
                      point.bytes, point.mean);
        if (point.bytes <= MV_LARGEST_CALIBRATED && (point.bytes > 0 || test == MV_PING_PONG))
            mv_pairs_add(calibration, level, test, point.bytes, point.mean);
    }
}

static bool is_of_a_pair(const mv_published *table) {
    return table->kind != MV_COLLECTIVE_BENCHMARK && table->kind != MV_OTHER_BENCHMARK;
}

void mv_import_benchmark(mv_calibration *calibration, const char *path, mv_level level, bool is_alone) {
    g_autoptr(GPtrArray) tables = mv_published_read(path);
    bool has_any = false, has_collective = false;
    for (guint i = 0; i < tables->len; i++) {
        has_collective |= ((const mv_published *)tables->pdata[i])->kind == MV_COLLECTIVE_BENCHMARK;
        if (!is_of_a_pair(tables->pdata[i]))
            continue;
        level = level == MV_LEVELS ? level_named_by(path) : level;
        add_table(calibration, tables->pdata[i], level);
        if (!calibration->library)
            calibration->library = ((const mv_published *)tables->pdata[i])->library;
        has_any = true;
    }
    if (!has_any && !is_alone && !has_collective)
        mv_warn("%s is passed over: it has only %s, and no ping-pong or stream of one pair", path,
                mv_published_names(tables));
    else if (!has_any)
        mv_refuse(
            "%s has only %s; a calibration takes osu_latency, osu_bw and osu_bibw, or IMB's PingPong, Uniband and "
            "Biband on two ranks, and `predict --measured` takes collectives",
            path, mv_published_names(tables));
}
