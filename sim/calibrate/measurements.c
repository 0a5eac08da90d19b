#include "sim/calibrate/measurements.h"

#include "sim/calibrate/calibration.h"
#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/text_file.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SIZES = 500 }; /* of a series; fitting takes cubic time */

const char *const mv_series_names[MV_SERIES] = {"ping-pong", "send",         "isend",        "receive",
                                                "copy",      "waitall-fast", "waitall-null", "waitall-statuses"};

typedef struct reader {
    const char *name;
    long line;
    mv_measurements read;
} reader;

static char **words_of(const char *line) {
    g_autofree char *valid = g_utf8_make_valid(line, -1), *plain = mv_plain(valid);
    return mv_words_of(plain, "#");
}

static long whole_in(const reader *from, char **words, long least, long most) {
    gint64 number = 0;
    if (!words[1] || !g_ascii_string_to_signed(words[1], 10, least, most, &number, NULL))
        mv_refuse_at(from->name, from->line, "%s takes a whole number from %ld to %ld, not '%s'", words[0], least, most,
                     words[1] ? words[1] : "");
    return number;
}

static long setting_in(const reader *from, char **words, long least, long most) {
    long number = whole_in(from, words, least, most);
    if (words[2])
        mv_refuse_at(from->name, from->line, "%s takes one number, but '%s' follows it", words[0], words[2]);
    return number;
}

static double seconds_in(const reader *from, const char *word) {
    char *rest;
    double seconds = g_ascii_strtod(word, &rest);
    if (*rest || !(seconds >= 0 && seconds <= 3600))
        mv_refuse_at(from->name, from->line, "'%s' is not a number of seconds from 0 to 3600, like 1.5e-06", word);
    return seconds;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double mv_median(double *values, guint count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

/* Other processes can spoil most rounds of what needs both ranks. They hardly ever spoil an MPI_Waitall, whose best
 * round would instead show a rare spell in which the processor was faster than usual. */
static double low_of(mv_series kind, const double *sorted, guint count) {
    return sorted[kind >= MV_OF_WAITALL_FAST ? count / 4 : 0];
}

/* Of two lines for one size, the faster counts. */
static void add_figure(const reader *from, mv_series kind, char **words) {
    GArray *series = from->read.series[kind];
    long size = whole_in(from, words, 0, MV_LARGEST_CALIBRATED);
    GArray *rounds = g_array_new(FALSE, FALSE, sizeof(double));
    for (char **word = words + 2; *word; word++)
        g_array_append_vals(rounds, &(double){seconds_in(from, *word)}, 1);
    if (rounds->len == 0)
        mv_refuse_at(from->name, from->line, "%s %ld has no times", words[0], size);
    g_autofree double *sorted = g_memdup2(rounds->data, rounds->len * sizeof(double));
    double median = mv_median(sorted, rounds->len);
    mv_figure figure = {size, low_of(kind, sorted, rounds->len), median, rounds};
    if (figure.low == 0 && kind == MV_OF_PING_PONG)
        mv_refuse_at(from->name, from->line, "a ping-pong has taken no time, so the clock is too coarse");
    guint at = 0;
    while (at < series->len && g_array_index(series, mv_figure, at).size < size)
        at++;
    if (at == series->len || g_array_index(series, mv_figure, at).size > size)
        g_array_insert_val(series, at, figure);
    else if (figure.low < g_array_index(series, mv_figure, at).low)
        g_array_index(series, mv_figure, at) = figure;
    if (series->len > MOST_SIZES)
        mv_refuse_at(from->name, from->line, "%s has more than %d sizes", words[0], MOST_SIZES);
}

static void read_line(reader *from, char **words) {
    for (int series = 0; series < MV_SERIES; series++) {
        if (strcmp(words[0], mv_series_names[series]) == 0) {
            add_figure(from, (mv_series)series, words);
            return;
        }
    }
    if (strcmp(words[0], "library") == 0) {
        g_free(from->read.library);
        from->read.library = g_strjoinv(" ", words + 1);
    } else if (strcmp(words[0], "hosts") == 0) {
        from->read.hosts = (int)setting_in(from, words, 1, 2);
    } else if (strcmp(words[0], "eager-limit") == 0) {
        from->read.eager_limit = setting_in(from, words, 0, MV_LARGEST_CALIBRATED);
    } else {
        mv_refuse_at(from->name, from->line, "the benchmark prints no line that starts with '%.40s'", words[0]);
    }
}

const mv_figure *mv_figure_of(const mv_measurements *measurements, mv_series series, long size) {
    const GArray *figures = measurements->series[series];
    for (guint i = 0; i < figures->len; i++)
        if (g_array_index(figures, mv_figure, i).size == size)
            return &g_array_index(figures, mv_figure, i);
    return NULL;
}

static void require_all(const reader *from) {
    static const long waitalls[][2] = {{MV_OF_WAITALL_FAST, MV_MEASURED_BATCH},
                                       {MV_OF_WAITALL_FAST, MV_MEASURED_BATCH + 1},
                                       {MV_OF_WAITALL_FAST, MV_MEASURED_REQUESTS},
                                       {MV_OF_WAITALL_NULL, MV_MEASURED_REQUESTS},
                                       {MV_OF_WAITALL_STATUSES, MV_MEASURED_REQUESTS}};
    const mv_measurements *read = &from->read;
    if (!read->hosts || read->eager_limit < 0)
        mv_refuse("%s has no line '%s'", from->name, read->hosts ? "eager-limit" : "hosts");
    if (read->series[MV_OF_PING_PONG]->len < 2)
        mv_refuse("%s needs 'ping-pong' lines for two sizes or more", from->name);
    for (int series = MV_OF_SEND; series <= MV_OF_COPY; series++)
        if (read->series[series]->len == 0 && read->eager_limit > 0)
            mv_refuse("%s has no line '%s'", from->name, mv_series_names[series]);
    for (size_t i = 0; i < G_N_ELEMENTS(waitalls); i++)
        if (!mv_figure_of(read, (mv_series)waitalls[i][0], waitalls[i][1]))
            mv_refuse("%s has no line '%s %ld'", from->name, mv_series_names[waitalls[i][0]], waitalls[i][1]);
}

/* Moves past the first line, and returns the label that a launcher has put in front of it, such as "0: ", or NULL. */
static char *read_head(reader *from, char **lines) {
    const char *line = NULL, *head = NULL;
    while (!head && (line = lines[from->line++]))
        head = strstr(line, MV_MEASUREMENTS_HEAD);
    if (!head)
        mv_refuse("%s holds no measurements: the benchmark's first line, '" MV_MEASUREMENTS_HEAD "', is not there",
                  from->name);
    g_auto(GStrv) words = words_of(head);
    long format = whole_in(from, words, 1, G_MAXINT);
    if (format > MV_MEASUREMENTS_FORMAT)
        mv_refuse("%s has format %ld, which needs a newer mpiverse; this one reads format %d", from->name, format,
                  MV_MEASUREMENTS_FORMAT);
    g_autofree char *label = g_strndup(line, (gsize)(head - line));
    g_auto(GStrv) in_label = words_of(label);
    return in_label[0] ? g_steal_pointer(&label) : NULL;
}

/* The line of another rank has none. A launcher labels each block that it reads, so also the middle of a line. */
static char **words_behind(const char *label, const char *line) {
    g_autoptr(GString) text = g_string_new(!label || g_str_has_prefix(line, label) ? line : "");
    if (label)
        g_string_replace(text, label, "", 0);
    return words_of(text->str);
}

mv_measurements mv_measurements_parse(const char *name, char **lines) {
    reader from = {.name = name, .read.eager_limit = -1};
    for (int series = 0; series < MV_SERIES; series++)
        from.read.series[series] = g_array_new(FALSE, FALSE, sizeof(mv_figure));
    g_autofree char *label = read_head(&from, lines);
    for (const char *line; (line = lines[from.line++]);) {
        g_auto(GStrv) words = words_behind(label, line);
        if (!words[0])
            continue;
        if (strcmp(words[0], "end") == 0) {
            require_all(&from);
            return from.read;
        }
        read_line(&from, words);
    }
    mv_refuse("%s is cut short: the benchmark's last line, 'end', is not there", name);
}
