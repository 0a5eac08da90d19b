#include "cli/prediction/measured.h"

#include "cli/flags/sweep.h"
#include "sim/calibrate/published.h"
#include "support/diagnostics.h"

#include <string.h>

GPtrArray *mv_measured_read(const char *path, const char *collective) {
    GPtrArray *tables = mv_published_read(path);
    g_autofree char *names = mv_published_names(tables);
    for (guint i = tables->len; i-- > 0;)
        if (strcmp(((const mv_published *)tables->pdata[i])->name, collective) != 0)
            g_ptr_array_remove_index(tables, i);
    if (tables->len == 0)
        mv_refuse("%s has no times of %s; its benchmarks are %s", path, collective, names);
    return tables;
}

GArray *mv_measured_sizes(const GPtrArray *tables) {
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(long));
    for (guint i = 0; i < tables->len; i++) {
        const GArray *points = ((const mv_published *)tables->pdata[i])->points;
        for (guint j = 0; j < points->len; j++)
            if (g_array_index(points, mv_published_point, j).bytes > 0)
                g_array_append_val(sizes, g_array_index(points, mv_published_point, j).bytes);
    }
    if (sizes->len == 0)
        mv_refuse("%s has times for no size but 0", ((const mv_published *)tables->pdata[0])->path);
    return mv_sweep_in_order(sizes);
}

void mv_complete_rank_counts(const GPtrArray *tables, GArray *counts, bool imply) {
    bool fills = counts->len == 0 && !imply;
    for (guint i = 0; i < tables->len; i++) {
        const mv_published *table = tables->pdata[i];
        if (table->ranks == 0 && (fills || counts->len > 1))
            mv_refuse("%s does not say on how many ranks it was measured; give that one number with -np", table->path);
        if (fills)
            g_array_append_val(counts, table->ranks);
    }
    mv_sweep_in_order(counts);
}

static double measured_for(const GPtrArray *tables, const mv_row *row) {
    for (guint i = 0; i < tables->len; i++) {
        const mv_published *table = tables->pdata[i];
        for (guint j = 0; (table->ranks == 0 || table->ranks == row->ranks) && j < table->points->len; j++)
            if (g_array_index(table->points, mv_published_point, j).bytes == row->bytes)
                return g_array_index(table->points, mv_published_point, j).mean;
    }
    return 0;
}

void mv_add_measurements(mv_prediction *prediction, const GPtrArray *tables) {
    const char *path = ((const mv_published *)tables->pdata[0])->path;
    guint points = prediction->rank_counts * prediction->sizes;
    bool has_any = false, compares_any = false;
    prediction->measured_name = g_filename_display_basename(path);
    prediction->measured = g_new(double, points);
    for (guint point = 0; point < points; point++) {
        prediction->measured[point] = measured_for(tables, mv_rows_at(prediction, 0, point));
        has_any |= prediction->measured[point] > 0;
    }
    for (const mv_row *row = prediction->rows; row < mv_rows_end(prediction); row++)
        compares_any |= mv_is_compared(prediction, row);
    if (!has_any)
        mv_warn("%s has no time for these ranks and sizes; without -np and --sizes, its own are taken", path);
    else if (!compares_any)
        mv_warn("the measured algorithm is not known; give --algorithm that one alone, or add default");
}
