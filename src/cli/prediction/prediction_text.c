/* A prediction as a table for people. */
#include "cli/prediction/prediction.h"

#include "cli/prediction/labels.h"
#include "cli/prediction/table.h"
#include "sim/calibrate/measurements.h"

#include <math.h>

/* What is busy for less than this does not explain the time. */
#define LIMITING_SHARE 0.25

enum { KEY_COLUMNS = 2 };

static char *time_cell(const mv_row *row) {
    g_autofree char *time = mv_format_seconds(row->seconds, FALSE);
    return row->applies ? g_strconcat(row->is_lower_bound ? ">" : "", time, row->selected ? "*" : " ", NULL)
                        : g_strdup(row->is_optional ? "" : "- ");
}

static char *limit_cell(const mv_row *row) {
    if (!row || !row->link)
        return g_strdup("-");
    g_autofree char *link = g_utf8_make_valid(row->link, -1);
    if (mv_link_share(row) < LIMITING_SHARE)
        return g_strdup_printf("%s; nothing over %.0f%% busy", row->has_bulk ? "each message's own rate" : "latency",
                               100 * mv_link_share(row) + 0.5);
    return g_strdup_printf("%s, %.0f%% busy", link, 100 * mv_link_share(row));
}

static double error_of(const mv_prediction *prediction, const mv_row *row) {
    return row->mean_seconds / mv_measured_at(prediction, row) - 1;
}

static bool has_column(const mv_prediction *prediction, guint algorithm) {
    return prediction->algorithms == 1 || mv_algorithm_has_rows(prediction, algorithm);
}

static void add_comparison(mv_table *table, const mv_prediction *prediction, const mv_row *rows) {
    const mv_row *compared = NULL;
    for (const mv_row *row = rows; row < rows + prediction->algorithms; row++)
        compared = mv_is_compared(prediction, row) ? row : compared;
    double measured = mv_measured_at(prediction, rows);
    mv_table_add(table, compared ? mv_format_seconds(compared->mean_seconds, FALSE) : g_strdup(""));
    mv_table_add(table, measured > 0 ? mv_format_seconds(measured, FALSE) : g_strdup(""));
    mv_table_add(table, compared ? g_strdup_printf("%+.0f%%", 100 * error_of(prediction, compared)) : g_strdup(""));
}

static void add_line(mv_table *table, const mv_prediction *prediction, const mv_row *rows) {
    const mv_row *best = NULL, *least = NULL;
    mv_table_add(table, g_strdup_printf("%ld", rows->ranks));
    mv_table_add(table, mv_format_bytes((double)rows->bytes));
    for (guint i = 0; i < prediction->algorithms; i++) {
        if (has_column(prediction, i))
            mv_table_add(table, time_cell(&rows[i]));
        best = rows[i].best ? &rows[i] : best;
        least = rows[i].applies && (!least || rows[i].seconds < least->seconds) ? &rows[i] : least;
    }
    if (prediction->measured)
        add_comparison(table, prediction, rows);
    if (mv_has_rivals(prediction))
        mv_table_add(table, g_strdup(best ? best->algorithm : "-"));
    mv_table_add(table, limit_cell(best || mv_has_rivals(prediction) ? best : least));
}

static void add_headings(mv_table *table, const mv_prediction *prediction) {
    mv_table_add_column(table, "ranks", MV_NUMBERS);
    mv_table_add_column(table, "size", MV_NUMBERS);
    for (guint i = 0; i < prediction->algorithms; i++) {
        g_autofree char *heading = g_strconcat(prediction->rows[i].algorithm, " ", NULL);
        if (has_column(prediction, i))
            mv_table_add_column(table, heading, MV_NUMBERS);
    }
    if (prediction->measured) {
        mv_table_add_column(table, "mean", MV_NUMBERS);
        mv_table_add_column(table, "measured", MV_NUMBERS | MV_JOINED);
        mv_table_add_column(table, "error", MV_NUMBERS | MV_JOINED);
    }
    if (mv_has_rivals(prediction))
        mv_table_add_column(table, "best", MV_WORDS);
    mv_table_add_column(table, "its limit", MV_WORDS | (mv_has_rivals(prediction) ? MV_JOINED : 0));
}

static void print_crossovers(FILE *out, const mv_prediction *prediction) {
    if (mv_has_rivals(prediction) && mv_series_length(prediction) > 1)
        fputs(prediction->crossovers->len ? "\ncrossovers:\n" : "\ncrossovers: none\n", out);
    for (guint i = 0; i < prediction->crossovers->len; i++) {
        mv_crossover at = g_array_index(prediction->crossovers, mv_crossover, i);
        g_autofree char *below = mv_format_bytes((double)at.below->bytes);
        g_autofree char *above = mv_format_bytes((double)at.above->bytes);
        if (prediction->runs_along_ranks && prediction->sizes > 1)
            fprintf(out, "  at %s, between %ld and %ld ranks", below, at.below->ranks, at.above->ranks);
        else if (prediction->runs_along_ranks)
            fprintf(out, "  between %ld and %ld ranks", at.below->ranks, at.above->ranks);
        else
            fprintf(out, "  on %ld ranks, between %s and %s", at.below->ranks, below, above);
        fprintf(out, ": %s overtakes %s\n", at.above->algorithm, at.below->algorithm);
    }
}

static void print_key(FILE *out, const mv_prediction *prediction) {
    bool any_selected = false, any_missing = false, any_bound = false;
    for (const mv_row *row = prediction->rows; row < mv_rows_end(prediction); row++) {
        any_selected |= row->selected;
        any_missing |= !row->applies && !row->is_optional &&
                       has_column(prediction, (guint)((row - prediction->rows) % prediction->algorithms));
        any_bound |= row->is_lower_bound;
    }
    if (any_selected)
        fprintf(out, "* what %s selects\n", prediction->selector);
    if (any_missing)
        fputs("- the algorithm does not serve these ranks or this size\n", out);
    if (any_bound)
        fputs("> too many messages to follow: a lower bound, from rank 0's own and the load on its host\n", out);
}

static void print_unserved(FILE *out, const mv_prediction *prediction) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < prediction->algorithms; i++)
        if (!has_column(prediction, i) && !prediction->rows[i].is_optional)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", prediction->rows[i].algorithm);
    if (names->len)
        fprintf(out, "left out, for serving none of these: %s\n", names->str);
}

static void print_comparison(FILE *out, const mv_prediction *prediction) {
    g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(double));
    for (const mv_row *row = prediction->rows; row < mv_rows_end(prediction); row++)
        if (mv_is_compared(prediction, row))
            g_array_append_vals(errors, &(double){fabs(error_of(prediction, row))}, 1);
    if (errors->len == 0)
        return;
    double median = mv_median((double *)errors->data, errors->len);
    fprintf(out, "\nagainst %s, the mean over the ranks is off by %.0f%% in the median, and %.0f%% at worst\n",
            prediction->measured_name, 100 * median, 100 * g_array_index(errors, double, errors->len - 1));
}

void mv_print_prediction(FILE *out, const mv_prediction *prediction) {
    g_autofree char *title = mv_prediction_title(prediction);
    g_autofree char *basis = mv_basis_text(&prediction->basis);
    g_auto(mv_table) table = mv_table_new(KEY_COLUMNS);
    add_headings(&table, prediction);
    for (guint series = 0; series < mv_series_count(prediction); series++)
        for (guint place = 0; place < mv_series_length(prediction); place++)
            add_line(&table, prediction, mv_rows_in(prediction, series, place));
    fprintf(out, "%s\n%s\n\n", title, basis);
    mv_table_print(out, &table);
    print_key(out, prediction);
    print_unserved(out, prediction);
    print_crossovers(out, prediction);
    print_comparison(out, prediction);
}
