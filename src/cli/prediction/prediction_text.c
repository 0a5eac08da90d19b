/* A prediction as a table for people. */
#include "cli/prediction/prediction.h"

#include "cli/prediction/labels.h"

/* A link that is busy for less than this does not explain the time. */
#define LIMITING_SHARE 0.25

static char *time_cell(const mv_row *row) {
    g_autofree char *time = mv_format_seconds(row->seconds, FALSE);
    return row->applies ? g_strconcat(row->is_lower_bound ? ">" : "", time, row->selected ? "*" : " ", NULL)
                        : g_strdup("- ");
}

static char *limit_cell(const mv_row *row) {
    if (!row || !row->link)
        return g_strdup("-");
    g_autofree char *link = g_utf8_make_valid(row->link, -1);
    if (mv_link_share(row) < LIMITING_SHARE)
        return g_strdup_printf("latency and waiting; no link is over %.0f%% busy", 100 * mv_link_share(row) + 0.5);
    return g_strdup_printf("%s, %.0f%% busy", link, 100 * mv_link_share(row));
}

static void add_line(GPtrArray *cells, const mv_row *rows, guint count) {
    const mv_row *best = NULL;
    g_ptr_array_add(cells, g_strdup_printf("%ld", rows->ranks));
    g_ptr_array_add(cells, mv_format_bytes((double)rows->bytes));
    for (const mv_row *row = rows; row < rows + count; row++) {
        g_ptr_array_add(cells, time_cell(row));
        best = row->best ? row : best;
    }
    g_ptr_array_add(cells, g_strdup(best ? best->algorithm : "-"));
    g_ptr_array_add(cells, limit_cell(best));
}

/* The last two columns are words, and the others numbers. */
static void print_cells(FILE *out, const GPtrArray *cells, guint columns) {
    long *widths = g_new0(long, columns);
    for (guint i = 0; i < cells->len; i++)
        widths[i % columns] = MAX(widths[i % columns], g_utf8_strlen(cells->pdata[i], -1));
    for (guint i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        int padding = (int)(widths[i % columns] - g_utf8_strlen(cell, -1));
        if (i % columns == columns - 1)
            fprintf(out, "%s\n", cell);
        else if (i % columns == columns - 2)
            fprintf(out, "%s%*s  ", cell, padding, "");
        else
            fprintf(out, "%*s%s  ", padding, "", cell);
    }
    g_free(widths);
}

static void print_crossovers(FILE *out, const mv_prediction *prediction) {
    if (prediction->algorithms > 1 && mv_series_length(prediction) > 1)
        fputs(prediction->crossovers->len ? "\ncrossovers:\n" : "\ncrossovers: none\n", out);
    for (guint i = 0; i < prediction->crossovers->len; i++) {
        mv_crossover at = g_array_index(prediction->crossovers, mv_crossover, i);
        g_autofree char *below = mv_format_bytes((double)at.below->bytes);
        g_autofree char *above = mv_format_bytes((double)at.above->bytes);
        if (mv_runs_along_ranks(prediction))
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
        any_missing |= !row->applies;
        any_bound |= row->is_lower_bound;
    }
    if (any_selected)
        fprintf(out, "* what %s selects\n", prediction->selector);
    if (any_missing)
        fputs("- the algorithm does not serve these ranks or this size\n", out);
    if (any_bound)
        fputs("> too many messages to follow: the time of rank 0's own, as if no other rank were late or in the way\n",
              out);
}

void mv_print_prediction(FILE *out, const mv_prediction *prediction) {
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *title = mv_prediction_title(prediction);
    g_ptr_array_add(cells, g_strdup("ranks"));
    g_ptr_array_add(cells, g_strdup("size"));
    for (guint i = 0; i < prediction->algorithms; i++)
        g_ptr_array_add(cells, g_strconcat(prediction->rows[i].algorithm, " ", NULL));
    g_ptr_array_add(cells, g_strdup("best"));
    g_ptr_array_add(cells, g_strdup("its limiting link"));
    guint columns = cells->len;
    for (const mv_row *rows = prediction->rows; rows < mv_rows_end(prediction); rows += prediction->algorithms)
        add_line(cells, rows, prediction->algorithms);
    fprintf(out, "%s\n\n", title);
    print_cells(out, cells, columns);
    print_key(out, prediction);
    print_crossovers(out, prediction);
}
