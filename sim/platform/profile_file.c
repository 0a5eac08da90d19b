#include "sim/platform/profile_file.h"

#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/text_file.h"
#include "support/units.h"

#include <string.h>

#define OF_CHANCE "STOCHASTIC DET NORM NORMAL GAUSS GAUSSIAN EXP EXPONENTIAL UNIF UNIFORM"

static const double SHORTEST_PERIOD = 1e-9;

typedef struct reader {
    mv_profile_kind kind;
    const char *path;
    long line;
    mv_time_profile *profile;
    double last;        /* the time of the last event */
    double period, gap; /* as PERIODICITY and LOOPAFTER give them */
    long loop_line;     /* of the later of those; 0 if it does not repeat */
    bool is_stochastic;
} reader;

static double quantity_in(const reader *from, const char *what, mv_dimension dimension, const char *text) {
    mv_quantity quantity = mv_quantity_parse(dimension, text);
    if (quantity.fault)
        mv_refuse_at(from->path, from->line, "the %s '%.80s' %s", what, text, quantity.fault);
    g_free(quantity.spelling);
    return quantity.value;
}

static double value_in(const reader *from, const char *text) {
    double value = 0;
    if (mv_real_number(text, &value) && value >= 0 && value < 1e30)
        return value;
    if (from->kind == MV_OF_STATE)
        mv_refuse_at(from->path, from->line, "the state is '%.80s'; write 0 for off or 1 for on", text);
    if (from->kind == MV_OF_SPEED)
        mv_refuse_at(from->path, from->line, "the speed is '%.80s'; write the share of the host's speed, like 0.5",
                     text);
    return from->kind == MV_OF_LATENCY ? quantity_in(from, "latency", MV_TIME, text)
                                       : quantity_in(from, "bandwidth", MV_BANDWIDTH, text);
}

static void add_event(reader *from, const char *when, const char *value) {
    mv_profile_event event = {.time = quantity_in(from, "time", MV_TIME, when)};
    event.value = value_in(from, value);
    if (event.time < from->last)
        mv_refuse_at(from->path, from->line, "the time %.80s is earlier than the one before it; sort the lines", when);
    g_array_append_val(from->profile->events, event);
    g_string_append_printf(from->profile->simgrid_text, "%.17g %.17g\n", event.time, event.value);
    from->last = event.time;
}

/* SimGrid draws the numbers. */
static void add_stochastic(reader *from, char **words) {
    double number;
    if (from->kind == MV_OF_STATE)
        mv_refuse_at(from->path, from->line, "stochastic state profiles are unsupported; list the times");
    for (char **word = words; *word; word++)
        if (!mv_is_among(*word, OF_CHANCE " LOOP") && !mv_real_number(*word, &number))
            mv_refuse_at(from->path, from->line, "'%.80s' is neither a number nor one of " OF_CHANCE, *word);
    g_autofree char *line = g_strjoinv(" ", words);
    g_string_append_printf(from->profile->simgrid_text, "%s\n", line);
    from->is_stochastic = true;
}

static bool is_unit(const char *word) {
    return g_ascii_isalpha(*word) || (guchar)*word >= 0x80;
}

/* Joins each unit to the number before it. */
static char **words_of(const char *line) {
    g_auto(GStrv) words = mv_words_of(line, "#%");
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        bool joins = word > words && is_unit(*word) && !is_unit(word[-1]) && (word > words + 1 || word[1]) &&
                     !mv_is_among(*word, OF_CHANCE);
        g_string_append(g_string_append(text, joins ? "" : " "), *word);
    }
    return mv_words_of(text->str, "");
}

static void read_line(reader *from, char *line) {
    g_auto(GStrv) words = words_of(line);
    if (!words[0])
        return;
    if (mv_is_among(words[0], OF_CHANCE) || (words[1] && mv_is_among(words[1], OF_CHANCE))) {
        add_stochastic(from, words);
        return;
    }
    if (g_strv_length(words) != 2)
        mv_refuse_at(
            from->path, from->line,
            "cannot use '%.80s'; a line is a time and %s with a space between, LOOPAFTER TIME or PERIODICITY TIME",
            g_strstrip(line), from->kind == MV_OF_STATE ? "0 or 1" : "a value");
    bool is_period = g_ascii_strcasecmp(words[0], "PERIODICITY") == 0;
    if (is_period && *words[1] == '-') /* SimGrid's way to say that it does not repeat */
        return;
    if (is_period || g_ascii_strcasecmp(words[0], "LOOPAFTER") == 0) {
        *(is_period ? &from->period : &from->gap) = quantity_in(from, "time", MV_TIME, words[1]);
        from->loop_line = from->line;
    } else {
        add_event(from, words[0], words[1]);
    }
}

static double period_of(const reader *from) {
    if (from->period > 0 && from->gap > 0)
        mv_refuse_at(from->path, from->loop_line, "a profile repeats by its periodicity or by LOOPAFTER, not by both");
    if (from->period > 0 && from->period < from->last)
        mv_refuse_at(from->path, from->loop_line, "the periodicity, %g, is shorter than the time of the last event, %g",
                     from->period, from->last);
    return from->period > 0 ? from->period : from->loop_line ? from->last + from->gap : 0;
}

mv_time_profile *mv_time_profile_parse(mv_profile_kind kind, const char *path, long first_line, char **lines,
                                       const char *periodicity) {
    mv_time_profile *profile = g_new(mv_time_profile, 1);
    *profile = (mv_time_profile){g_array_new(FALSE, FALSE, sizeof(mv_profile_event)), 0, g_string_new(NULL)};
    reader from = {.kind = kind, .path = path, .line = first_line, .profile = profile};
    if (*periodicity && *periodicity != '-')
        from.period = quantity_in(&from, "periodicity", MV_TIME, periodicity);
    from.loop_line = from.period > 0 ? from.line : 0;
    for (char **line = lines; *line; line++, from.line++)
        read_line(&from, *line);
    profile->period = period_of(&from);
    if (profile->period > 0 && profile->period < SHORTEST_PERIOD)
        mv_refuse_at(path, from.loop_line,
                     "the profile repeats every %g s, so the clock would stand; write 1ns or more", profile->period);
    if (profile->simgrid_text->len > 0 && (profile->period > 0 || (from.is_stochastic && from.loop_line)))
        g_string_append_printf(profile->simgrid_text, "%s %.17g\n", from.period > 0 ? "PERIODICITY" : "LOOPAFTER",
                               from.period > 0 ? from.period : from.gap);
    return profile;
}

void mv_time_profile_free(mv_time_profile *profile) {
    g_array_unref(profile->events);
    g_string_free(profile->simgrid_text, TRUE);
    g_free(profile);
}
