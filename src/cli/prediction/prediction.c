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

bool mv_is_compared(const mv_prediction *prediction, const mv_row *row) {
    return row->applies && (row->selected || prediction->algorithms == 1) && mv_measured_at(prediction, row) > 0;
}

bool mv_algorithm_has_rows(const mv_prediction *prediction, guint algorithm) {
    for (const mv_row *rows = prediction->rows; rows < mv_rows_end(prediction); rows += prediction->algorithms)
        if (rows[algorithm].applies)
            return true;
    return false;
}

bool mv_has_rivals(const mv_prediction *prediction) {
    for (guint i = 0; i < prediction->algorithms; i++)
        if (!prediction->rows[i].is_optional)
            return prediction->algorithms > 1;
    return false;
}

static void judge_series(mv_prediction *prediction, guint series) {
    const mv_row *before = NULL;
    for (guint place = 0; place < mv_series_length(prediction); place++) {
        mv_row *best = best_of(mv_rows_in(prediction, series, place), prediction->algorithms, before);
        if (best)
            best->best = true;
        if (best && before && best->algorithm != before->algorithm && mv_has_rivals(prediction))
            g_array_append_vals(prediction->crossovers, &(mv_crossover){before, best}, 1);
        before = best;
    }
}

void mv_prediction_judge(mv_prediction *prediction) {
    prediction->crossovers = g_array_new(FALSE, FALSE, sizeof(mv_crossover));
    for (guint series = 0; series < mv_series_count(prediction); series++)
        judge_series(prediction, series);
}

char *mv_prediction_title(const mv_prediction *prediction) {
    g_autofree char *platform = g_utf8_make_valid(prediction->platform, -1);
    g_autofree char *groups =
        g_strdup_printf(" between groups of %ld and %ld ranks", prediction->groups[0], prediction->groups[1]);
    return g_strdup_printf("%s%s on %s, %s model", prediction->collective, prediction->groups[0] ? groups : "",
                           platform, prediction->model);
}
