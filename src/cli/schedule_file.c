#include "cli/schedule_file.h"

#include "cli/diagnostics.h"
#include "cli/files.h"
#include "cli/text_file.h"
#include "wire/choices.h"

#include <string.h>

#define HEAD "schedule"
#define CHOICES "choices"

enum { MOST_INPUT_STORED = 1 << 16 };

/* The oldest that will do, so that as many releases as possible can read the file. */
static int format_for(const GPtrArray *choices) {
    int format = 1;
    for (guint i = 0; i < choices->len; i++)
        format = MAX(format, mv_line_forms[mv_line_kind_of(choices->pdata[i])].format);
    return format;
}

void mv_schedule_write(const char *path, const mv_schedule *schedule) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    mv_key_group head = {file, HEAD, path};
    g_key_file_set_integer(file, HEAD, "format", format_for(schedule->choices));
    mv_key_set_bytes(&head, "finding", schedule->kind);
    mv_key_set_bytes(&head, "identity", schedule->identity);
    mv_subject_write(&head, &schedule->subject, MOST_INPUT_STORED);
    for (guint i = 0; i < schedule->choices->len; i++) {
        g_autofree char *key = g_strdup_printf("%u", i);
        g_key_file_set_value(file, CHOICES, key, schedule->choices->pdata[i]);
    }
    g_key_file_set_value(file, CHOICES, "end", "yes");
    g_autofree char *body = g_key_file_to_data(file, NULL, NULL);
    g_autofree char *text = g_strconcat("# One execution of an MPI program, for `mpiverse replay`.\n", body, NULL);
    mv_write_file("schedule", path, text, strlen(text));
}

static bool is_choice(const char *line, guint ranks) {
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    guint count = g_strv_length(words);
    mv_line_kind kind = mv_line_kind_of(line);
    bool valid =
        kind < MV_LINE_KINDS && count - 1 >= mv_line_forms[kind].least && count - 1 <= mv_line_forms[kind].most;
    for (guint i = 1; valid && i < count; i++)
        valid = g_ascii_string_to_unsigned(words[i], 10, 0, i == 1 ? ranks - 1 : G_MAXINT, NULL, NULL);
    return valid;
}

static GPtrArray *get_choices(const mv_key_group *from, guint ranks) {
    GPtrArray *choices = g_ptr_array_new();
    g_auto(GStrv) keys = g_key_file_get_keys(from->file, CHOICES, NULL, NULL);
    for (char **key = keys; strcmp(*key, "end") != 0; key++) {
        char *line = g_key_file_get_value(from->file, CHOICES, *key, NULL);
        if (!is_choice(line, ranks))
            mv_refuse("%s is damaged: choice %s, '%s', is none that %u ranks can make", from->path, *key, line, ranks);
        g_ptr_array_add(choices, line);
    }
    return choices;
}

mv_schedule mv_schedule_read(const char *path) {
    g_auto(GStrv) lines = mv_read_lines("schedule", path);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    g_autofree char *text = g_strjoinv("\n", lines);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) error = NULL;
    mv_key_group from = {file, HEAD, path};
    if (!strstr(text, "[" HEAD "]"))
        mv_refuse("%s is not a schedule; `mpiverse check` writes one for each error", path);
    if (!g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_NONE, &error))
        mv_refuse("%s is damaged or cut short: %s", path, error->message);
    g_autofree char *format = mv_key_get_word(&from, "format", "^[0-9]+$");
    if (!g_ascii_string_to_unsigned(format, 10, 1, MV_SCHEDULE_FORMAT, NULL, NULL))
        mv_refuse("%s has format %s, which needs a newer mpiverse", path, format);
    if (!g_key_file_has_key(file, CHOICES, "end", NULL))
        mv_refuse("%s is cut short: its choices have no end", path);
    mv_schedule schedule = {mv_subject_read(&from), mv_key_get_bytes(&from, "finding", true),
                            mv_key_get_word(&from, "identity", "^[0-9a-f]{16}$"), NULL};
    schedule.choices = get_choices(&from, schedule.subject.placement.host_of->len);
    return schedule;
}
