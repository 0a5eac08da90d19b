#include "checker/coordinator/schedule_file.h"

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/text_file.h"
#include "support/writing.h"
#include "wire/choices.h"
#include "wire/spawning.h"

#include <string.h>

#define HEAD "schedule"
#define CHOICES "choices"

enum { FORMAT_WITH_SECTIONS = 5 };

/* The oldest that will do, so that as many releases as possible can read the file. */
static int format_for(const mv_schedule *schedule) {
    const GPtrArray *choices = schedule->choices;
    int format = mv_is_plain_job(schedule->subject.sections) ? 1 : FORMAT_WITH_SECTIONS;
    for (guint i = 0; i < choices->len; i++)
        format = MAX(format, mv_line_forms[mv_line_kind_of(choices->pdata[i])].format);
    return format;
}

static GKeyFile *head_of(const mv_schedule *schedule) {
    GKeyFile *file = g_key_file_new();
    mv_key_group head = {file, HEAD, NULL};
    g_key_file_set_integer(file, HEAD, "format", format_for(schedule));
    mv_key_set_bytes(&head, "finding", schedule->kind);
    mv_key_set_bytes(&head, "identity", schedule->identity);
    mv_subject_write(&head, &schedule->subject);
    return file;
}

/* One binary that fails in two places has been searched in two ways, or on other files. */
bool mv_schedule_supersedes(const mv_schedule *schedule, const char *path) {
    g_autoptr(GKeyFile) own = head_of(schedule);
    g_autoptr(GKeyFile) older = mv_key_file_at(path);
    mv_key_group head = {own, HEAD, path};
    return mv_keys_agree(&head, older, "^(format|identity|.*sha256|.*argument 0)$") &&
           (mv_key_agrees(&head, older, "identity") ||
            !mv_keys_agree(&head, older, "^(format|identity|.*argument 0)$"));
}

int mv_schedule_write(const char *path, const mv_schedule *schedule) {
    g_autoptr(GKeyFile) file = head_of(schedule);
    for (guint i = 0; i < schedule->choices->len; i++) {
        g_autofree char *key = g_strdup_printf("%u", i);
        g_key_file_set_value(file, CHOICES, key, schedule->choices->pdata[i]);
    }
    g_key_file_set_value(file, CHOICES, "end", "yes");
    g_autofree char *body = g_key_file_to_data(file, NULL, NULL);
    g_autofree char *text = g_strconcat("# One execution of an MPI program, for `mpiverse replay`.\n", body, NULL);
    return mv_try_to_write(path, text, strlen(text), mv_secrecy_of(&schedule->subject));
}

/* GLib's reader names no line, and lets the later of two keys win, so each line is looked at before it. */
typedef struct reader {
    const char *path;
    long line;
    bool in_head, in_choices, has_end;
    GHashTable *seen; /* groups and keys */
    GPtrArray *choices;
    GArray *choice_lines; /* of long */
} reader;

static void check_value(const reader *from, const char *key, const char *value) {
    static const struct {
        const char *key, *pattern, *form;
    } rules[] = {
        {"format", "^[0-9]+$", "a whole number"},
        {"identity", "^[0-9a-f]{16}$", "16 hexadecimal digits"},
        {"profile", "^(standard|mpich|openmpi)$", "standard, mpich or openmpi"},
        {"buffering", "^(any|zero|infinite)$", "any, zero or infinite"},
        {"stack KiB", "^[0-9]{1,10}$", "a whole number"},
        {"host of rank", "^[0-9][0-9; ]*+$", "the numbers of hosts, like 0;1;2;"},
        {"input", "^[A-Za-z0-9+/]*+={0,2}$", "in Base64"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (strcmp(key, rules[i].key) == 0 && !g_regex_match_simple(rules[i].pattern, value, G_REGEX_RAW, 0))
            mv_refuse_at(from->path, from->line, "the '%s' cannot be '%.80s'; it must be %s", key, value,
                         rules[i].form);
    g_autofree char *unescaped = g_uri_unescape_string(value, NULL);
    if (!unescaped)
        mv_refuse_at(from->path, from->line, "the '%.80s' is not escaped properly; write %% as %%25", key);
    if (strcmp(key, "format") == 0 && !g_ascii_string_to_unsigned(value, 10, 1, MV_SCHEDULE_FORMAT, NULL, NULL))
        mv_refuse("%s has format %.20s, which needs a newer mpiverse", from->path, value);
}

static void take_choice(reader *from, const char *key, const char *value) {
    g_auto(GStrv) words = mv_words_of(value, "#");
    if (from->has_end)
        mv_refuse_at(from->path, from->line, "a choice follows 'end=yes'; move that line to the end");
    from->has_end = strcmp(key, "end") == 0;
    if (from->has_end)
        return;
    g_ptr_array_add(from->choices, g_strjoinv(" ", words));
    g_array_append_val(from->choice_lines, from->line);
}

static void take_line(reader *from, const char *line) {
    const char *equals = strchr(line, '=');
    if (*line == '[') {
        from->in_head = strcmp(line, "[" HEAD "]") == 0;
        from->in_choices = strcmp(line, "[" CHOICES "]") == 0;
        if (!g_hash_table_add(from->seen, g_strdup(line)))
            mv_refuse_at(from->path, from->line, "%.80s comes a second time; a file holds one schedule", line);
        return;
    }
    if (!equals || equals == line)
        mv_refuse_at(from->path, from->line,
                     "'%.80s' is not KEY=VALUE, so the schedule is damaged or cut short; copy it again, with no line "
                     "wrapped",
                     line);
    g_autofree char *key = g_strchomp(g_strndup(line, (gsize)(equals - line)));
    if ((from->in_head || from->in_choices) && !g_hash_table_add(from->seen, g_strdup(key)))
        mv_refuse_at(from->path, from->line, "'%.80s' is given twice; remove or rename one", key);
    if (from->in_head)
        check_value(from, key, equals + 1 + strspn(equals + 1, " \t"));
    if (from->in_choices)
        take_choice(from, key, equals + 1);
}

static bool is_choice(const char *line, guint ranks) {
    g_auto(GStrv) words = mv_words_of(line, "");
    guint count = g_strv_length(words);
    mv_line_kind kind = mv_line_kind_of(line);
    bool valid =
        kind < MV_LINE_KINDS && count - 1 >= mv_line_forms[kind].least && count - 1 <= mv_line_forms[kind].most;
    for (guint i = 1; valid && i < count; i++) {
        char *dot = mv_names_thread(kind, i - 1) ? strchr(words[i], '.') : NULL;
        guint64 most = dot ? MIN(ranks, MV_MOST_RANKS_WITH_THREADS) - 1 : i == 1 ? ranks - 1 : G_MAXINT;
        if (dot)
            *dot = '\0';
        valid = g_ascii_string_to_unsigned(words[i], 10, 0, most, NULL, NULL) &&
                (!dot || g_ascii_string_to_unsigned(dot + 1, 10, 0, MV_MOST_THREADS - 1, NULL, NULL));
    }
    return valid;
}

/* Adds the processes of a spawn to the ranks. False if they would be too many. */
static bool count_spawned(const char *line, guint most, guint *ranks) {
    if (mv_line_kind_of(line) != MV_LINE_SPAWN)
        return true;
    g_auto(GStrv) words = mv_words_of(line, "");
    guint64 end = g_ascii_strtoull(words[3], NULL, 10) + g_ascii_strtoull(words[4], NULL, 10);
    *ranks = end <= most ? MAX(*ranks, (guint)end) : *ranks;
    return end <= most;
}

static void check_choices(const reader *from, guint launched) {
    for (guint i = 0, ranks = launched; i < from->choices->len; i++) {
        const char *line = from->choices->pdata[i];
        if (!is_choice(line, ranks) || !count_spawned(line, launched + MV_MOST_SPAWNED_IN_CHECK, &ranks))
            mv_refuse_at(from->path, g_array_index(from->choice_lines, long, i),
                         "'%.80s' is no choice that %u ranks can make; `mpiverse check` writes the schedule anew", line,
                         ranks);
    }
}

mv_schedule mv_schedule_read(const char *path) {
    g_auto(GStrv) lines = mv_read_long_lines("schedule", path);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    if (!g_strv_contains((const char *const *)lines, "[" HEAD "]"))
        mv_refuse("%s is not a schedule; `mpiverse check` writes one for each error", path);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) choice_lines = g_array_new(FALSE, FALSE, sizeof(long));
    g_autoptr(GString) head = g_string_new(NULL);
    reader from = {.path = path, .seen = seen, .choices = g_ptr_array_new(), .choice_lines = choice_lines};
    for (const char *line; (line = lines[from.line++]);) {
        if (!*line || *line == '#')
            continue;
        take_line(&from, line);
        if (from.in_head)
            g_string_append_c(g_string_append(head, line), '\n');
    }
    if (!from.has_end)
        mv_refuse_at(path, from.line - 1, "the schedule is cut short, since its choices have no end; copy it again");
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) error = NULL;
    if (!g_key_file_load_from_data(file, head->str, head->len, G_KEY_FILE_NONE, &error))
        mv_refuse("%s is damaged: %s", path, error->message);
    mv_key_group group = {file, HEAD, path};
    g_free(mv_key_get_bytes(&group, "format", true));
    mv_schedule schedule = {mv_subject_read(&group), mv_key_get_bytes(&group, "finding", true),
                            mv_key_get_bytes(&group, "identity", true), from.choices};
    check_choices(&from, schedule.subject.placement.host_of->len);
    return schedule;
}
