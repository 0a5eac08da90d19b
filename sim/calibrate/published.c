#include "sim/calibrate/published.h"

#include "sim/calibrate/library.h"
#include "sim/calibrate/measurements.h"
#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/spelling.h"
#include "support/text_file.h"
#include "support/units.h"
#include "wire/algorithms.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_SIZE (1L << 40)

/* A terminal's colours, and what srun, Open MPI and MPICH can put before each line. */
#define LABEL "\\e\\[[0-9;]*m|^\\s*(?:\\d+: |\\[[^]]*\\]\\s*<stdout>:|\\[\\d+\\] )"
#define TITLE "^\\W*(?:osu mpi(?:-\\w+ | |_)(.*?) test\\b|#\\s*benchmarking (\\S+))"
#define HEADER "^\\W*(?:size|bytes|repetitions|avg latency)\\b.*(?:\\(us\\)|\\[usec\\]|/s)"
#define COLUMN "(?:(?:avg|min|max|p\\d+ tail) +)?[a-z][\\w/-]*(?: *[([][^])]*[])])?"

typedef enum role { SIZE, MEAN_TIME, MAX_TIME, BANDWIDTH, MESSAGE_RATE, ROLES } role;

static const char *const column_names[ROLES] = {
    [SIZE] = "size bytes",
    [MEAN_TIME] = "latency(us) avglatency(us) t[usec] t_avg[usec]",
    [MAX_TIME] = "maxlatency(us) t_max[usec]",
    [BANDWIDTH] = "bandwidth(mb/s) bi-bandwidth(mb/s)",
    [MESSAGE_RATE] = "msg/sec messages/s",
};

typedef struct reader {
    const char *path;
    long line;
    GRegex *label, *title, *header, *column, *processes, *pairs;
    GPtrArray *tables;
    mv_published heading; /* of the table that is being read */
    mv_published *table;  /* NULL until its header */
    guint columns;
    int place[ROLES]; /* -1 if there is no such column */
} reader;

/* What the first group that took part has matched; NULL if the pattern does not match. */
static char *capture(const GRegex *pattern, const char *text) {
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(pattern, text, 0, &match) ? g_match_info_fetch(match, g_match_info_get_match_count(match) - 1)
                                                   : NULL;
}

static mv_published heading_for(const char *path, const char *title) {
    static const struct {
        const char *title, *name;
        mv_benchmark_kind kind;
    } known[] = {
        {"latency", "latency", MV_LATENCY_BENCHMARK},
        {"pingpong", "pingpong", MV_LATENCY_BENCHMARK},
        {"pingpongspecificsource", "pingpong", MV_LATENCY_BENCHMARK},
        {"bandwidth", "bandwidth", MV_STREAM_BENCHMARK},
        {"multiple bandwidth / message rate", "message rate", MV_STREAM_BENCHMARK},
        {"uniband", "uniband", MV_STREAM_BENCHMARK},
        {"bi-directional bandwidth", "bi-directional bandwidth", MV_TWO_WAY_BENCHMARK},
        {"bidirectional bandwidth", "bi-directional bandwidth", MV_TWO_WAY_BENCHMARK},
        {"biband", "biband", MV_TWO_WAY_BENCHMARK},
        {"broadcast latency", "bcast", MV_COLLECTIVE_BENCHMARK},
        {"all-to-all personalized exchange latency", "alltoall", MV_COLLECTIVE_BENCHMARK},
        {"all-to-allv personalized exchange latency", "alltoallv", MV_COLLECTIVE_BENCHMARK},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (strcmp(title, known[i].title) == 0)
            return (mv_published){known[i].kind, path, .name = known[i].name};
    g_autofree char *bare = g_strndup(title, strlen(title) - g_str_has_suffix(title, " latency") * strlen(" latency"));
    if (mv_collective_named(bare) != MV_COLLECTIVES)
        return (mv_published){MV_COLLECTIVE_BENCHMARK, path, .name = g_intern_string(bare)};
    return (mv_published){MV_OTHER_BENCHMARK, path, .name = g_intern_string(title)};
}

static mv_published *table_for(const reader *self) {
    mv_published wanted = self->heading;
    if (wanted.kind != MV_COLLECTIVE_BENCHMARK && wanted.ranks > 2) /* several pairs at once */
        wanted.kind = MV_OTHER_BENCHMARK;
    for (guint i = 0; i < self->tables->len; i++) {
        mv_published *table = self->tables->pdata[i];
        if (table->ranks == wanted.ranks && strcmp(table->name, wanted.name) == 0)
            return table;
    }
    wanted.points = g_array_new(FALSE, FALSE, sizeof(mv_published_point));
    g_ptr_array_add(self->tables, g_memdup2(&wanted, sizeof wanted));
    return self->tables->pdata[self->tables->len - 1];
}

static role figure_of(const reader *self) {
    if (self->table->kind == MV_LATENCY_BENCHMARK || self->table->kind == MV_COLLECTIVE_BENCHMARK)
        return MEAN_TIME;
    return self->place[MESSAGE_RATE] >= 0 ? MESSAGE_RATE : BANDWIDTH;
}

static void take_header(reader *self, const char *text) {
    if (!self->heading.name)
        mv_refuse_at(self->path, self->line,
                     "no title says which benchmark this table is of; put its own line above, like "
                     "'# OSU MPI Latency Test' or '# Benchmarking PingPong'");
    g_autoptr(GMatchInfo) match = NULL;
    memset(self->place, -1, sizeof self->place);
    self->columns = 0;
    self->table = table_for(self);
    for (g_regex_match(self->column, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *spelling = g_match_info_fetch(match, 0);
        g_autoptr(GString) name = g_string_new(spelling);
        g_string_replace(name, " ", "", 0);
        for (role each = 0; each < ROLES; each++)
            if (mv_is_among(name->str, column_names[each]))
                self->place[each] = (int)self->columns;
        self->columns++;
    }
    bool lacks_size = self->place[SIZE] < 0 && strcmp(self->table->name, "barrier") != 0;
    if (self->table->kind != MV_OTHER_BENCHMARK && (lacks_size || self->place[figure_of(self)] < 0))
        mv_refuse_at(self->path, self->line, "these are not the columns of the benchmark '%s'; keep its own header",
                     self->table->name);
}

static double number_in(const reader *self, char **words, role column) {
    double number = 0;
    const char *word = self->place[column] < 0 ? "0" : words[self->place[column]];
    if (!mv_real_number(word, &number) || number < 0)
        mv_refuse_at(self->path, self->line, "'%.40s' is no figure of a benchmark; write it like 1234.56", word);
    return number;
}

/* Others write to the log too, and IMB has a sentence in place of the figures of a size that it gave up on. */
static bool is_row(const reader *self, char **words) {
    if (!words[0] || !g_ascii_isdigit(words[0][0]) || words[0][strspn(words[0], "0123456789.,'e+")])
        return false;
    return words[1] ? !g_ascii_isalpha(words[1][0]) : self->columns == 1 || strchr(words[0], ',');
}

static void take_row(const reader *self, char **words) {
    long bytes = 0;
    if (g_strv_length(words) != self->columns)
        mv_refuse_at(self->path, self->line,
                     "this row has %u figures with blanks between them, and its header has %u columns; mend it or "
                     "take it out",
                     g_strv_length(words), self->columns);
    if (self->place[SIZE] >= 0 && !mv_whole_number(words[self->place[SIZE]], 0, LARGEST_SIZE, &bytes))
        mv_refuse_at(self->path, self->line, "'%.40s' is no number of bytes; write it like 1048576",
                     words[self->place[SIZE]]);
    role column = figure_of(self);
    double figure = number_in(self, words, column);
    if (figure == 0 || (column == BANDWIDTH && bytes == 0)) /* too small for the digits that are printed */
        return;
    double seconds = column == MEAN_TIME   ? figure / 1e6
                     : column == BANDWIDTH ? (double)bytes / 1e6 / figure
                                           : 1 / figure;
    mv_published_point point = {bytes, seconds, number_in(self, words, MAX_TIME) / 1e6};
    g_array_append_val(self->table->points, point);
}

static void take_line(reader *self, const char *line) {
    g_autofree char *lower = g_ascii_strdown(line, -1);
    g_autofree char *bare = g_regex_replace_literal(self->label, lower, -1, 0, "", 0, NULL);
    g_auto(GStrv) words = mv_words_of(bare, "");
    g_autofree char *text = g_strjoinv(" ", words);
    g_autofree char *title = capture(self->title, text), *processes = capture(self->processes, text);
    g_autofree char *pairs = capture(self->pairs, text);
    g_auto(GStrv) figures = mv_words_of(bare, "#");
    if (title) {
        self->heading = heading_for(self->path, title);
        self->table = NULL;
    } else if (processes) {
        if (!mv_whole_number(processes, 1, MV_MOST_RANKS, &self->heading.ranks))
            mv_refuse_at(self->path, self->line, "'%.40s' is no number of ranks from 1 to %d", processes,
                         MV_MOST_RANKS);
    } else if (pairs) {
        self->heading.ranks = 2 * strtol(pairs, NULL, 10);
    } else if (g_regex_match(self->header, text, 0, NULL)) {
        take_header(self, text);
    } else if (self->table && self->table->kind != MV_OTHER_BENCHMARK && is_row(self, figures)) {
        take_row(self, figures);
    }
}

static int by_size(const void *a, const void *b) {
    long first = ((const mv_published_point *)a)->bytes, second = ((const mv_published_point *)b)->bytes;
    return (first > second) - (first < second);
}

static void merge_runs(GArray *points) {
    double *means = g_new(double, 2 * (gsize)points->len), *maxima = means + points->len;
    guint kept = 0;
    g_array_sort(points, by_size);
    for (guint next = 0; next < points->len;) {
        mv_published_point *all = (mv_published_point *)points->data;
        long bytes = all[next].bytes;
        guint runs = 0, with_max = 0;
        for (; next < points->len && all[next].bytes == bytes; next++) {
            means[runs++] = all[next].mean;
            if (all[next].max > 0)
                maxima[with_max++] = all[next].max;
        }
        all[kept++] = (mv_published_point){bytes, mv_median(means, runs), with_max ? mv_median(maxima, with_max) : 0};
    }
    g_array_set_size(points, kept);
    g_free(means);
}

static void free_table(void *table) {
    g_array_unref(((mv_published *)table)->points);
    g_free(table);
}

GPtrArray *mv_published_read(const char *path) {
    g_auto(GStrv) lines = mv_read_log("benchmark's output", path);
    g_autoptr(GRegex) label = g_regex_new(LABEL, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) title = g_regex_new(TITLE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) header = g_regex_new(HEADER, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) column = g_regex_new(COLUMN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) processes = g_regex_new("^\\W*#processes ?= ?(\\S+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) pairs = g_regex_new("^\\W*pairs: (\\d{1,6}) ", G_REGEX_RAW, 0, NULL);
    reader self = {
        path, 1, label, title, header, column, processes, pairs, .tables = g_ptr_array_new_with_free_func(free_table)};
    const char *library = NULL;
    for (; lines[self.line - 1]; self.line++) {
        take_line(&self, lines[self.line - 1]);
        library = library ? library : mv_open_mpi_named_in(lines[self.line - 1]);
    }
    for (guint i = self.tables->len; i-- > 0;) {
        mv_published *table = self.tables->pdata[i];
        table->library = library;
        if (table->points->len > 0)
            merge_runs(table->points);
        else if (table->kind != MV_OTHER_BENCHMARK)
            g_ptr_array_remove_index(self.tables, i);
    }
    if (self.tables->len == 0)
        mv_refuse("%s has no table of the OSU or the Intel MPI Benchmarks; give their output as they print it, with "
                  "its title and header",
                  path);
    return self.tables;
}

char *mv_published_names(const GPtrArray *tables) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < tables->len; i++) {
        const mv_published *table = tables->pdata[i];
        if (g_hash_table_add(seen, (void *)table->name))
            g_string_append_printf(names, "%s%.60s", names->len ? ", " : "", table->name);
    }
    return g_string_free(names, FALSE);
}
