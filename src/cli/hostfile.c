#include "cli/hostfile.h"

#include "cli/diagnostics.h"
#include "cli/files.h"
#include "cli/options.h"

#include <string.h>

static int slots_in(const char *path, int line, const char *text) {
    gint64 slots = 0;
    if (!g_ascii_string_to_signed(text, 10, 0, MV_MOST_RANKS, &slots, NULL))
        mv_refuse("%s:%d: the number of slots is '%s', and must be a whole number up to %d", path, line, text,
                  MV_MOST_RANKS);
    return (int)slots;
}

/* Cuts off a comment, and closes up the spaces around ':' and '='. */
static char **words_of(const char *line) {
    g_autoptr(GString) text = g_string_new_len(line, (gssize)strcspn(line, "#"));
    g_strdelimit(text->str, "\t\f\x1a", ' ');
    g_string_replace(text, "\u00a0", " ", 0);
    static const char *const gaps[][2] = {{"  ", " "}, {" :", ":"}, {": ", ":"}, {" =", "="}, {"= ", "="}};
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        while (g_string_replace(text, gaps[i][0], gaps[i][1], 0) > 0)
            continue;
    return g_strsplit(g_strstrip(text->str), " ", -1);
}

static mv_host_entry read_entry(const char *path, int line, char **words) {
    const char *colon = strrchr(words[0], ':');
    mv_host_entry entry = {g_strndup(words[0], colon ? (gsize)(colon - words[0]) : strlen(words[0])),
                           colon ? slots_in(path, line, colon + 1) : 1, line};
    if (!*entry.name)
        mv_refuse("%s:%d: the name of the host is missing", path, line);
    for (char **word = words + 1; *word; word++) {
        if (g_str_has_prefix(*word, "slots=") && !colon)
            entry.slots = slots_in(path, line, *word + strlen("slots="));
        else if (!g_str_has_prefix(*word, "max_slots=") && !g_str_has_prefix(*word, "max-slots="))
            mv_refuse("%s:%d: cannot use '%s'; a line is HOST, HOST:N or HOST slots=N", path, line, *word);
    }
    return entry;
}

static int compare_with_entry(const void *name, const void *entry) {
    return strcmp(name, *(char *const *)entry);
}

static bool is_host(const char *name, const GPtrArray *hosts) {
    return hosts && bsearch(name, hosts->pdata, hosts->len, sizeof(char *), compare_with_entry);
}

GArray *mv_hostfile_read(const char *path, const char *platform, const GPtrArray *hosts) {
    g_auto(GStrv) lines = mv_read_lines("hostfile", path);
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(mv_host_entry));
    for (int i = 0; lines[i]; i++) {
        g_auto(GStrv) words = words_of(lines[i]);
        mv_host_entry entry = {0};
        if (is_host(g_strstrip(lines[i]), hosts)) /* a platform's names may hold spaces and colons */
            entry = (mv_host_entry){g_strdup(lines[i]), 1, i + 1};
        else if (words[0])
            entry = read_entry(path, i + 1, words);
        if (entry.slots > 0 && hosts && !is_host(entry.name, hosts))
            mv_refuse("%s:%d: %s has no host '%s'; its hosts have names like '%s'", path, entry.line, platform,
                      entry.name, (const char *)hosts->pdata[0]);
        if (entry.slots > 0)
            g_array_append_val(entries, entry);
        else
            g_free(entry.name);
    }
    if (entries->len == 0)
        mv_refuse("the hostfile %s names no host", path);
    return entries;
}
