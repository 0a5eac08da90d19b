/* A prediction as JSON and as CSV. */
#include "cli/prediction/prediction.h"

#include "support/json_output.h"
#include "support/writing.h"

#include <string.h>

static json_t *row_json(const mv_prediction *prediction, const mv_row *row) {
    json_t *measured = mv_is_compared(prediction, row) ? json_real(mv_measured_at(prediction, row)) : NULL;
    return json_pack("{ss sI sI ss sf sf so* sb sb sb so sf}", "collective", prediction->collective, "ranks",
                     (json_int_t)row->ranks, "bytes", (json_int_t)row->bytes, "algorithm", row->algorithm, "seconds",
                     row->seconds, "mean_seconds", row->mean_seconds, "measured_seconds", measured, "selected",
                     row->selected, "best", row->best, "lower_bound", row->is_lower_bound, "link",
                     mv_json_text(row->link), "link_busy", mv_link_share(row));
}

static json_t *side_json(const mv_row *row) {
    return json_pack("{sI sI ss}", "ranks", (json_int_t)row->ranks, "bytes", (json_int_t)row->bytes, "algorithm",
                     row->algorithm);
}

void mv_write_prediction_json(const char *path, const mv_prediction *prediction) {
    json_t *rows = json_array(), *crossovers = json_array();
    for (const mv_row *row = prediction->rows; row < mv_rows_end(prediction); row++)
        if (row->applies)
            json_array_append_new(rows, row_json(prediction, row));
    for (guint i = 0; i < prediction->crossovers->len; i++) {
        mv_crossover at = g_array_index(prediction->crossovers, mv_crossover, i);
        json_array_append_new(crossovers,
                              json_pack("{so so}", "below", side_json(at.below), "above", side_json(at.above)));
    }
    json_t *inter = prediction->groups[0]
                        ? json_pack("[II]", (json_int_t)prediction->groups[0], (json_int_t)prediction->groups[1])
                        : json_null();
    double error = mv_median_error(&prediction->basis);
    mv_write_json_report(path,
                         json_pack("{si ss so sb so so so}", "format", 1, "model", prediction->model, "inter", inter,
                                   "calibrated", prediction->basis.is_calibrated, "median_error",
                                   error > 0 ? json_real(error) : json_null(), "rows", rows, "crossovers", crossovers));
}

/* A spreadsheet would take some names for formulas. */
static void append_text(GString *csv, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) field = g_string_new(*valid && strchr("=+-@\t\r", *valid) ? "'" : "");
    g_string_append(field, valid);
    bool needs_quotes = strpbrk(field->str, "\",;\r\n");
    g_string_replace(field, "\"", "\"\"", 0);
    g_string_append_printf(csv, needs_quotes ? "\"%s\"" : "%s", field->str);
}

static const char *truth(bool value) {
    return value ? "true" : "false";
}

void mv_write_prediction_csv(const char *path, const mv_prediction *prediction) {
    g_autoptr(GString) csv =
        g_string_new("collective,ranks,bytes,algorithm,seconds,selected,best,lower_bound,link,link_busy,mean_seconds");
    g_string_append(csv, prediction->measured ? ",measured_seconds\n" : "\n");
    for (const mv_row *row = prediction->rows; row < mv_rows_end(prediction); row++) {
        if (!row->applies)
            continue;
        g_string_append_printf(csv, "%s,%ld,%ld,%s,%.15g,%s,%s,%s,", prediction->collective, row->ranks, row->bytes,
                               row->algorithm, row->seconds, truth(row->selected), truth(row->best),
                               truth(row->is_lower_bound));
        append_text(csv, row->link ? row->link : "");
        g_string_append_printf(csv, ",%.4f,%.15g%s", mv_link_share(row), row->mean_seconds,
                               prediction->measured ? "," : "");
        if (mv_is_compared(prediction, row))
            g_string_append_printf(csv, "%.15g", mv_measured_at(prediction, row));
        g_string_append_c(csv, '\n');
    }
    mv_write_file("table", path, csv->str, csv->len);
}
