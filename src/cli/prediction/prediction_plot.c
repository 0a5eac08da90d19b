/* A prediction as log-log plots in SVG, one for each series, on the same axes. */
#include "cli/prediction/prediction.h"

#include "cli/prediction/labels.h"
#include "support/writing.h"

#include <math.h>

enum {
    WIDTH = 440,
    HEIGHT = 300,
    LEFT = 72,
    RIGHT = 24,
    TOP = 30,
    BOTTOM = 52,
    TITLE = 26,
    KEY_ROW = 20,
    KEY_COLUMN = 250
};
enum { MOST_COLUMNS = 2, MOST_LABELS = 8, INSET = 12 };

/* Okabe and Ito's colours and then Tol's, which colour-blind readers can tell apart. Shapes and dashes differ too, for
 * print, and so that lines which coincide stay visible. */
static const struct style {
    const char *colour, *dashes, *shape;
} styles[] = {
    {"#0072b2", "none", "m-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0"},
    {"#d55e00", "7,3", "m-2.6,-2.6h5.2v5.2h-5.2z"},
    {"#009e73", "2,3", "m0,-3.8l3.6,6h-7.2z"},
    {"#cc79a7", "8,3,2,3", "m-3,-3l6,6m0,-6l-6,6"},
    {"#e69f00", "4,4", "m0,-4l4,4l-4,4l-4,-4z"},
    {"#000000", "1,3", "m-3.8,0h7.6m-3.8,-3.8v7.6"},
    {"#56b4e9", "11,4", "m0,3.8l3.6,-6h-7.2z"},
    {"#882255", "none", "m-3.8,0l6,3.6v-7.2z"},
    {"#999933", "8,2,2,2,2,2", "m3.8,0l-6,3.6v-7.2z"},
    {"#332288", "5,2", "m-3,-3h6l-6,6h6z"},
    {"#777777", "2,6", "m0,0v4m0,-4l-3.5,-2m3.5,2l3.5,-2"},
    {"#117733", "14,3,3,3", "m0,-4v8m-3.5,-6l7,4m0,-4l-7,4"},
    {"#aa4499", "3,2", "m0,-4l3.8,2.8l-1.4,4.4h-4.8l-1.4,-4.4z"},
    {"#44aa99", "6,6", "m-3,-3v6l6,-6v6z"},
};

#define MEASURED_MARKER "<circle cx='%.1f' cy='%.1f' r='2.8' fill='#b2182b'/>\n"

#define SELECTED_STYLE "fill='none' stroke='#d9d9d9' stroke-width='9' stroke-linecap='round' stroke-linejoin='round'"

typedef struct plot {
    const mv_prediction *of;
    GString *svg;
    double x_low, x_high; /* powers of 2 */
    int y_low, y_high;    /* powers of 10 */
} plot;

static double abscissa(const plot *on, const mv_row *row) {
    return (double)(on->of->runs_along_ranks ? row->ranks : row->bytes);
}

/* Benchmarks give the mean over the ranks, so beside their figures that is drawn. */
static double ordinate(const plot *on, const mv_row *row) {
    return on->of->measured ? row->mean_seconds : row->seconds;
}

static bool is_drawn(const plot *on, const mv_row *row) {
    return row->applies && ordinate(on, row) > 0 && abscissa(on, row) > 0;
}

static double x_at(const plot *on, double power) {
    return INSET + (WIDTH - 2 * INSET) * (power - on->x_low) / (on->x_high - on->x_low);
}

static double y_at(const plot *on, double seconds) {
    return HEIGHT * (on->y_high - log10(seconds)) / (on->y_high - on->y_low);
}

static void fit_axes(plot *on) {
    double x_low = INFINITY, x_high = 0, y_low = INFINITY, y_high = 0;
    for (const mv_row *row = on->of->rows; row < mv_rows_end(on->of); row++) {
        double measured = mv_measured_at(on->of, row), predicted = is_drawn(on, row) ? ordinate(on, row) : measured;
        if (predicted == 0 || abscissa(on, row) == 0)
            continue;
        x_low = MIN(x_low, abscissa(on, row));
        x_high = MAX(x_high, abscissa(on, row));
        y_low = MIN(y_low, measured > 0 ? MIN(measured, predicted) : predicted);
        y_high = MAX(y_high, MAX(measured, predicted));
    }
    if (x_high == 0) {
        x_low = x_high = 2;
        y_low = y_high = 1e-6;
    }
    on->x_low = floor(log2(x_low));
    on->x_high = MAX(ceil(log2(x_high)), on->x_low + 1);
    on->y_low = (int)floor(log10(y_low * 0.95));
    on->y_high = (int)ceil(log10(y_high * 1.05));
}

/* XML has no way to write a control character. */
static void add_text(const plot *on, double x, double y, const char *attributes, const char *text) {
    g_autofree char *plain = g_strdup(text);
    for (char *c = plain; *c; c++)
        *c = g_ascii_iscntrl(*c) ? ' ' : *c;
    g_autofree char *escaped = g_markup_escape_text(plain, -1);
    g_string_append_printf(on->svg, "<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y, attributes, escaped);
}

static void add_x_axis(const plot *on) {
    static const int steps[] = {1, 2, 5, 10}; /* they meet 1 KiB and 1 MiB */
    const int *step = steps;
    while ((on->x_high - on->x_low) / *step > MOST_LABELS && *step < 10)
        step++;
    for (int power = (int)on->x_low; power <= on->x_high; power++) {
        bool is_major = power % *step == 0;
        double x = x_at(on, power);
        g_string_append_printf(on->svg, "<path d='M%.1f,%dv%d' stroke='#000'/>\n", x, HEIGHT, is_major ? 5 : 3);
        if (!is_major)
            continue;
        g_autofree char *label =
            on->of->runs_along_ranks ? g_strdup_printf("%.0f", exp2(power)) : mv_format_bytes(exp2(power));
        g_string_append_printf(on->svg, "<path d='M%.1f,0V%d' stroke='#ececec'/>\n", x, HEIGHT);
        add_text(on, x, HEIGHT + 19, "text-anchor='middle'", label);
    }
    bool is_pairwise = g_str_has_prefix(on->of->collective, "alltoall");
    add_text(on, WIDTH / 2.0, HEIGHT + 39, "text-anchor='middle' font-size='13'",
             on->of->runs_along_ranks ? "Ranks"
             : is_pairwise            ? "Size per pair of ranks"
                                      : "Size per rank");
}

static void add_y_axis(const plot *on) {
    for (int power = on->y_low; power <= on->y_high; power++) {
        double seconds = pow(10, power), y = y_at(on, seconds);
        g_autofree char *label = mv_format_seconds(seconds, TRUE);
        g_string_append_printf(on->svg, "<path d='M0,%.1fH%d' stroke='#ececec'/><path d='M0,%.1fh-5", y, WIDTH, y);
        for (int digit = 2; digit < 10 && power < on->y_high; digit++)
            g_string_append_printf(on->svg, "M0,%.1fh-3", y_at(on, digit * seconds));
        g_string_append(on->svg, "' stroke='#000'/>\n");
        add_text(on, -8, y + 4, "text-anchor='end'", label);
    }
    add_text(on, -HEIGHT / 2.0, -56, "text-anchor='middle' font-size='13' transform='rotate(-90)'",
             on->of->measured ? "Mean time over the ranks" : "Time");
}

static void add_styled(const plot *on, guint algorithm, const char *line, const char *markers) {
    const struct style *style = &styles[algorithm % G_N_ELEMENTS(styles)];
    g_string_append_printf(on->svg,
                           "<g fill='none' stroke='%s'><path d='%s' stroke-width='1.5' stroke-dasharray='%s'/>"
                           "<path d='%s' stroke-width='1.1'/></g>\n",
                           style->colour, line, style->dashes, markers);
}

/* An algorithm past the last stands for whichever the profile selects. */
static void add_curve(const plot *on, guint series, guint algorithm) {
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) markers = g_string_new(NULL);
    bool is_selection = algorithm == on->of->algorithms;
    for (guint i = 0; i < mv_series_length(on->of) * on->of->algorithms; i++) {
        const mv_row *row = mv_rows_in(on->of, series, i / on->of->algorithms) + i % on->of->algorithms;
        if (!is_drawn(on, row) || (is_selection ? !row->selected : i % on->of->algorithms != algorithm))
            continue;
        double x = x_at(on, log2(abscissa(on, row))), y = y_at(on, ordinate(on, row));
        g_string_append_printf(line, line->len ? "L%.1f,%.1f" : "M%.1f,%.1fh0", x, y);
        g_string_append_printf(markers, "M%.1f,%.1f%s", x, y, styles[algorithm % G_N_ELEMENTS(styles)].shape);
        if (row->is_lower_bound)
            g_string_append_printf(markers, "M%.1f,%.1fv-8m-2.5,3l2.5,-3l2.5,3", x, y - 5);
    }
    if (line->len > 0 && is_selection)
        g_string_append_printf(on->svg, "<path d='%s' " SELECTED_STYLE "/>\n", line->str);
    else if (line->len > 0)
        add_styled(on, algorithm, line->str, markers->str);
}

static void add_measurements(const plot *on, guint series) {
    for (guint place = 0; place < mv_series_length(on->of); place++) {
        const mv_row *row = mv_rows_in(on->of, series, place);
        double seconds = mv_measured_at(on->of, row);
        if (seconds > 0 && abscissa(on, row) > 0)
            g_string_append_printf(on->svg, MEASURED_MARKER, x_at(on, log2(abscissa(on, row))), y_at(on, seconds));
    }
}

static void add_panel(const plot *on, guint series, guint x, guint y) {
    const mv_row *first = mv_rows_in(on->of, series, 0);
    g_autofree char *size = mv_format_bytes((double)first->bytes);
    g_autofree char *heading =
        on->of->runs_along_ranks ? g_strconcat(size, " per rank", NULL) : g_strdup_printf("%ld ranks", first->ranks);
    g_string_append_printf(on->svg, "<g transform='translate(%u,%u)'>\n", x + LEFT, y + TOP);
    add_x_axis(on);
    add_y_axis(on);
    add_text(on, WIDTH / 2.0, -8, "text-anchor='middle' font-size='13'", heading);
    if (on->of->algorithms > 1)
        add_curve(on, series, on->of->algorithms);
    for (guint algorithm = 0; algorithm < on->of->algorithms; algorithm++)
        add_curve(on, series, algorithm);
    add_measurements(on, series);
    g_string_append_printf(on->svg, "<rect width='%d' height='%d' fill='none' stroke='#000'/>\n</g>\n", WIDTH, HEIGHT);
}

/* After the algorithms come the library's selection and the measurements. */
static bool is_in_key(const mv_prediction *prediction, guint entry) {
    if (entry < prediction->algorithms)
        return mv_algorithm_has_rows(prediction, entry);
    return entry == prediction->algorithms ? prediction->algorithms > 1 : prediction->measured != NULL;
}

static guint key_entries(const mv_prediction *prediction) {
    guint entries = 0;
    for (guint i = 0; i < prediction->algorithms + 2; i++)
        entries += is_in_key(prediction, i);
    return entries;
}

static void add_key_entry(const plot *on, guint entry, guint x, guint y) {
    g_autofree char *line = g_strdup_printf("M%u,%uh30", x, y);
    g_autofree char *marker = g_strdup_printf("M%u,%u%s", x + 15, y, styles[entry % G_N_ELEMENTS(styles)].shape);
    g_autofree char *selection = g_strdup_printf("what %s selects", on->of->selector);
    if (entry < on->of->algorithms) {
        add_styled(on, entry, line, marker);
        add_text(on, x + 40, y + 4, "", on->of->rows[entry].algorithm);
    } else if (entry == on->of->algorithms) {
        g_string_append_printf(on->svg, "<path d='%s' " SELECTED_STYLE "/>\n", line);
        add_text(on, x + 40, y + 4, "", selection);
    } else {
        g_string_append_printf(on->svg, MEASURED_MARKER, x + 15.0, (double)y);
        add_text(on, x + 40, y + 4, "", "measured");
    }
}

static void add_key(const plot *on, guint columns, guint top) {
    for (guint i = 0, place = 0; i < on->of->algorithms + 2; i++) {
        if (!is_in_key(on->of, i))
            continue;
        add_key_entry(on, i, LEFT + place % columns * KEY_COLUMN, top + KEY_ROW / 2 + place / columns * KEY_ROW);
        place++;
    }
}

void mv_write_prediction_plot(const char *path, const mv_prediction *prediction) {
    g_autoptr(GString) svg = g_string_new("<?xml version='1.0' encoding='UTF-8'?>\n");
    g_autofree char *title = mv_prediction_title(prediction);
    plot on = {.of = prediction, .svg = svg};
    guint panels = mv_series_count(prediction);
    guint columns = MIN(panels, MOST_COLUMNS), across = LEFT + WIDTH + RIGHT, down = TOP + HEIGHT + BOTTOM;
    guint key_top = TITLE + (panels + columns - 1) / columns * down, key_columns = 2 * columns;
    guint width = columns * across,
          height = key_top + ((key_entries(prediction) + key_columns - 1) / key_columns) * KEY_ROW + 8;
    fit_axes(&on);
    g_string_append_printf(svg,
                           "<svg xmlns='http://www.w3.org/2000/svg' width='%u' height='%u' viewBox='0 0 %u %u' "
                           "font-family='Helvetica, Arial, sans-serif' font-size='12'>\n<rect width='100%%' "
                           "height='100%%' fill='#fff'/>\n",
                           width, height, width, height);
    title[0] = g_ascii_toupper(title[0]);
    g_autofree char *fitted = g_strdup_printf("text-anchor='middle' font-weight='bold' font-size='%.1f'",
                                              MIN(14, 1.7 * width / (double)g_utf8_strlen(title, -1)));
    add_text(&on, width / 2.0, 20, fitted, title);
    for (guint panel = 0; panel < panels; panel++)
        add_panel(&on, panel, panel % columns * across, TITLE + panel / columns * down);
    add_key(&on, key_columns, key_top);
    g_string_append(svg, "</svg>\n");
    mv_write_file("plot", path, svg->str, svg->len);
}
