#include "cli/prediction/prediction.h"

/* Times this close count as equal, so that rounding makes no crossover. */
#define TIE 1e-3

/* Among equals: the one that was best before, or else the profile's, or else the first. A lower bound may hide the
 * best, and then none is named. */
static mv_row *best_of(mv_row *rows, guint count, const mv_row *before) {
    mv_row *best = NULL;
    for (mv_row *row = rows; row < rows + count; row++)
        if (row->applies && (!best || row->seconds < best->seconds))
            best = row;
    if (!best || best->is_lower_bound)
        return NULL;
    double limit = best->seconds * (1 + TIE);
    int best_score = -1;
    for (mv_row *row = rows; row < rows + count; row++) {
        int score = 2 * (before && before->algorithm == row->algorithm) + row->selected;
        if (row->applies && !row->is_lower_bound && row->seconds <= limit && score > best_score) {
            best = row;
            best_score = score;
        }
    }
    return best;
}

void mv_prediction_judge(mv_prediction *prediction) {
    const mv_row *before = NULL;
    prediction->crossovers = g_array_new(FALSE, FALSE, sizeof(mv_crossover));
    for (guint point = 0; point < prediction->rank_counts * prediction->sizes; point++) {
        before = point % mv_series_length(prediction) ? before : NULL;
        mv_row *best = best_of(mv_rows_at(prediction, 0, point), prediction->algorithms, before);
        if (best)
            best->best = true;
        if (best && before && best->algorithm != before->algorithm)
            g_array_append_vals(prediction->crossovers, &(mv_crossover){before, best}, 1);
        before = best;
    }
}

char *mv_prediction_title(const mv_prediction *prediction) {
    g_autofree char *platform = g_utf8_make_valid(prediction->platform, -1);
    g_autofree char *groups =
        g_strdup_printf(" between groups of %ld and %ld ranks", prediction->groups[0], prediction->groups[1]);
    return g_strdup_printf("%s%s on %s, %s model", prediction->collective, prediction->groups[0] ? groups : "",
                           platform, prediction->model);
}
