#include "cli/platform/hostfile.h"

#include "cli/base/diagnostics.h"
#include "cli/base/input_limits.h"
#include "cli/base/spelling.h"
#include "cli/base/text_file.h"
#include "cli/platform/host_list.h"

#include <string.h>

#define FORMS "a line is HOST, HOST:N or HOST slots=N"
#define SLOT_KEYS "slots slot count cpu"
/* What MPICH and Open MPI take about real machines. */
#define IGNORED_KEYS                                                                                 \
    "max_slots max-slots slots_max slots-max cpu_max cpu-max count_max count-max ifhn binding user " \
    "username user-name port sockets cores boards"

enum { NOT_GIVEN = -1 };

typedef struct reader {
    const char *path, *platform;
    const GPtrArray *hosts;
    long line;
    GArray *entries;
    long listed; /* also those with no slot */
} reader;

static int compare_with_entry(const void *name, const void *entry) {
    return strcmp(name, *(char *const *)entry);
}

static bool is_host(const reader *from, const char *name) {
    const GPtrArray *hosts = from->hosts;
    return hosts && bsearch(name, hosts->pdata, hosts->len, sizeof(char *), compare_with_entry);
}

static bool is_number(const char *word) {
    return *word && !word[strspn(word, "0123456789")];
}

static int slots_in(const reader *from, const char *text, int given) {
    long slots = 0;
    if (!mv_whole_number(text, 0, MV_MOST_RANKS, &slots))
        mv_refuse_at(from->path, from->line, "the number of slots is '%.40s', and must be a whole number up to %d",
                     text, MV_MOST_RANKS);
    if (given != NOT_GIVEN && given != slots)
        mv_refuse_at(from->path, from->line, "the host has both %d and %ld slots; keep one of the two", given, slots);
    return (int)slots;
}

/* Closes up the blanks around the marks that join. */
static char **words_of(const char *line) {
    g_auto(GStrv) words = mv_words_of(line, "#");
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        bool joins = text->len == 0 || strchr(":=,*", **word) || strchr(":=,*", text->str[text->len - 1]);
        g_string_append(g_string_append(text, joins ? "" : " "), *word);
    }
    return mv_words_of(text->str, "");
}

/* Grid Engine's line is HOST N QUEUE@HOST PROCESSORS. */
static int slots_after_name(const reader *from, char **words) {
    int slots = NOT_GIVEN;
    if (words[0] && is_number(words[0]) && (!words[1] || strchr(words[1], '@')))
        return slots_in(from, words[0], slots);
    for (; *words; words++) {
        const char *equals = strchr(*words, '=');
        g_autofree char *key = g_ascii_strdown(*words, (gssize)strcspn(*words, "="));
        if (equals && mv_is_among(key, SLOT_KEYS))
            slots = slots_in(from, equals + 1, slots);
        else if (!equals || !mv_is_among(key, IGNORED_KEYS))
            mv_refuse_at(from->path, from->line, "cannot use '%.80s'%s", *words,
                         mv_advice_among(key, equals ? "slots max_slots" : "", "; " FORMS));
    }
    return slots;
}

_Noreturn static void refuse_unknown(const reader *from, const char *name) {
    mv_guess guess = {.typed = name};
    for (guint i = 0; i < from->hosts->len; i++)
        mv_guess_consider(&guess, from->hosts->pdata[i]);
    mv_refuse_at(from->path, from->line, "%s has no host '%.80s'; its hosts have names like '%s'%s", from->platform,
                 name, (const char *)from->hosts->pdata[0], mv_guess_advice(&guess, ""));
}

static void add_entry(reader *from, const char *name, int slots) {
    if (++from->listed > MV_MOST_HOSTS)
        mv_refuse_at(from->path, from->line, "more hosts are listed than the limit of %d", MV_MOST_HOSTS);
    if (slots == 0)
        return;
    if (from->hosts && !is_host(from, name))
        refuse_unknown(from, name);
    mv_host_entry entry = {g_strdup(name), slots == NOT_GIVEN ? 1 : slots};
    g_array_append_val(from->entries, entry);
}

/* [USER@]HOSTS, with :N or Slurm's *N. */
static void read_item(reader *from, char *item, int slots) {
    char *mark = is_host(from, item) ? NULL : strrchr(item, ':') ? strrchr(item, ':') : strrchr(item, '*');
    if (mark) {
        slots = slots_in(from, mark + 1, slots);
        *mark = '\0';
    }
    if (is_host(from, item)) {
        add_entry(from, item, slots);
        return;
    }
    const char *name = strchr(item, '@') ? strchr(item, '@') + 1 : item;
    if (!*name)
        mv_refuse_at(from->path, from->line, "the name of the host is missing; " FORMS);
    if (strpbrk(name, "<>=;{}"))
        mv_refuse_at(from->path, from->line, "'%.80s' is not the name of a host; " FORMS, name);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *fault = mv_host_item_expand(name, MV_MOST_HOSTS - from->listed, names);
    if (fault)
        mv_refuse_at(from->path, from->line, "'%.80s' %s", name, fault);
    for (guint i = 0; i < names->len; i++)
        add_entry(from, names->pdata[i], slots);
}

static void read_line(reader *from, char *line) {
    if (is_host(from, g_strstrip(line))) { /* a platform's names may hold spaces and colons */
        add_entry(from, line, 1);
        return;
    }
    g_auto(GStrv) words = words_of(line);
    if (!words[0])
        return;
    if (words[0][0] == '<')
        mv_refuse_at(from->path, from->line, "this is XML and not a hostfile; a platform goes after -platform");
    int slots = slots_after_name(from, words + 1);
    for (const char *rest = words[0]; *rest; rest += *rest == ',') {
        g_autofree char *item = g_strndup(rest, mv_host_item_length(rest));
        if (rest > words[0] && is_number(item) && !is_host(from, item))
            mv_refuse_at(from->path, from->line, "'%.40s' after a comma may be a host or a number of slots; " FORMS,
                         item);
        rest += strlen(item);
        if (*item)
            read_item(from, item, slots);
    }
}

GArray *mv_hostfile_read(const char *path, const char *platform, const GPtrArray *hosts) {
    g_auto(GStrv) lines = mv_read_lines("hostfile", path);
    reader from = {path, platform, hosts, .entries = g_array_new(FALSE, FALSE, sizeof(mv_host_entry))};
    while (lines[from.line++])
        read_line(&from, lines[from.line - 1]);
    if (from.entries->len == 0)
        mv_refuse("the hostfile %s names no host; " FORMS, path);
    return from.entries;
}
