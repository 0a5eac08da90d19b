#include "sim/platform/hostfile.h"

#include "sim/platform/host_list.h"
#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/spelling.h"
#include "support/text_file.h"

#include <string.h>

#define FORMS "a line is HOST, HOST:N or HOST slots=N"
#define SLOT_KEYS "slots slot count cpu"
#define MOST_SLOTS_KEYS \
    "max_slots max-slots slots_max slots-max max_cpu max-cpu cpu_max cpu-max max_count max-count count_max count-max"
/* What MPICH and Open MPI take about real machines. */
#define IGNORED_KEYS                                                                                                \
    "ifhn binding user username user-name user_name port boards sockets sockets_per_board sockets-per-board cores " \
    "cores_per_socket cores-per-socket"

enum { NOT_GIVEN = -1 };

typedef struct reader {
    const char *path, *platform;
    const GPtrArray *hosts;
    long line;
    GArray *entries;
    long listed;     /* also those with no slot */
    long exclusions; /* among them */
    int most_slots;  /* of the entry, which has so many unless it gives a number */
    GHashTable *excluded;
    bool wants_exclusions; /* they hold for the whole file, so a pass of their own comes first */
    bool is_in_comment;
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
        bool joins = text->len == 0 || (strchr(":=,*", **word) && !g_str_has_prefix(*word, "::")) ||
                     (strchr(":=,*", text->str[text->len - 1]) && !g_str_has_suffix(text->str, "::"));
        g_string_append(g_string_append(text, joins ? "" : " "), *word);
    }
    return mv_words_of(text->str, "");
}

/* Grid Engine's line is HOST N QUEUE@HOST PROCESSORS. */
static int slots_after_name(reader *from, char **words) {
    int slots = NOT_GIVEN;
    if (words[0] && is_number(words[0]) && (!words[1] || strchr(words[1], '@')))
        return slots_in(from, words[0], slots);
    for (; *words; words++) {
        const char *equals = strchr(*words, '=');
        g_autofree char *key = g_ascii_strdown(*words, (gssize)strcspn(*words, "="));
        if (equals && mv_is_among(key, SLOT_KEYS)) {
            slots = slots_in(from, equals + 1, slots);
        } else if (equals && mv_is_among(key, MOST_SLOTS_KEYS)) {
            from->most_slots = slots_in(from, equals + 1, NOT_GIVEN);
            if (from->most_slots < slots)
                mv_refuse_at(from->path, from->line, "the host has %d slots, but %s is %d; raise it, or leave it out",
                             slots, key, from->most_slots);
        } else if (!equals || !mv_is_among(key, IGNORED_KEYS)) {
            mv_refuse_at(from->path, from->line, "cannot use '%.80s'%s", *words,
                         mv_advice_among(key, equals ? "slots max_slots" : "", "; " FORMS));
        }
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
    if (slots == 0 || from->wants_exclusions || g_hash_table_contains(from->excluded, name))
        return;
    if (from->hosts && !is_host(from, name))
        refuse_unknown(from, name);
    mv_host_entry entry = {g_strdup(name), slots == NOT_GIVEN ? MAX(from->most_slots, 1) : slots};
    g_array_append_val(from->entries, entry);
}

static void take_name(reader *from, const char *name, int slots, bool excludes) {
    if (excludes && from->wants_exclusions)
        g_hash_table_add(from->excluded, g_strdup(name));
    from->exclusions += excludes;
    add_entry(from, name, excludes ? 0 : slots);
}

static char *without_user(char *item) {
    return strchr(item, '@') ? strchr(item, '@') + 1 : item;
}

/* Where :N or Slurm's *N starts, or NULL. The last group of an IPv6 address is no number of slots. */
static char *find_slots(const reader *from, char *item) {
    char *bracket = strrchr(item, ']'), *tail = bracket ? bracket : item;
    char *star = strrchr(tail, '*'), *colon = strrchr(tail, ':'),
         *mark = !colon || (star && star > colon) ? star : colon;
    if (!mark || is_host(from, item))
        return NULL;
    g_autofree char *before = g_strndup(item, (gsize)(mark - item));
    return is_host(from, before) || !g_hostname_is_ip_address(without_user(item)) ? mark : NULL;
}

/* NULL unless it is an IPv6 address in brackets. */
static char *address_within(const char *name) {
    if (*name != '[' || !g_str_has_suffix(name, "]"))
        return NULL;
    g_autofree char *inner = g_strndup(name + 1, strlen(name) - 2);
    return g_hostname_is_ip_address(inner) ? g_steal_pointer(&inner) : NULL;
}

/* [^][USER@]HOSTS[:N] */
static void read_item(reader *from, char *item, int slots) {
    bool excludes = *item == '^' && !is_host(from, item);
    item += excludes;
    char *mark = find_slots(from, item);
    if (mark) {
        slots = slots_in(from, mark + 1, slots);
        *mark = '\0';
    }
    const char *name = is_host(from, item) ? item : without_user(item);
    g_autofree char *address = address_within(name);
    if (address || is_host(from, name)) {
        take_name(from, address ? address : name, slots, excludes);
        return;
    }
    if (!*name)
        mv_refuse_at(from->path, from->line, "the name of the host is missing; " FORMS);
    if (*name == '+')
        mv_refuse_at(from->path, from->line,
                     "'%.80s' counts the hosts of a batch job, and there is none; name the host", name);
    if (strpbrk(name, "<>=;{}^"))
        mv_refuse_at(from->path, from->line, "'%.80s' is not the name of a host; " FORMS, name);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *fault = mv_host_item_expand(name, MV_MOST_HOSTS - from->listed, names);
    if (fault)
        mv_refuse_at(from->path, from->line, "'%.80s' %s", name, fault);
    for (guint i = 0; i < names->len; i++)
        take_name(from, names->pdata[i], slots, excludes);
}

/* Open MPI takes a rankfile's line, "rank N=HOST slot=CORES", for one slot. NULL if it is no such line. */
static char *host_of_rank(char **words) {
    char *end = strcmp(words[0], "rank") == 0 && words[1] ? words[1] + strspn(words[1], "0123456789") : NULL;
    return end && end > words[1] && *end == '=' ? end + 1 : NULL;
}

static void read_entry(reader *from, char *text) {
    from->most_slots = NOT_GIVEN;
    if (is_host(from, g_strstrip(text))) { /* a platform's names may hold spaces and colons */
        add_entry(from, text, 1);
        return;
    }
    g_auto(GStrv) words = words_of(text);
    if (!words[0])
        return;
    if (words[0][0] == '<')
        mv_refuse_at(from->path, from->line, "this is XML and not a hostfile; a platform goes after -platform");
    if (host_of_rank(words)) {
        read_item(from, host_of_rank(words), 1);
        return;
    }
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

/* The length up to a comment. A platform's names may hold what would start one. */
static size_t entry_length(const reader *from, const char *text) {
    g_autofree char *whole = g_strchomp(g_strdup(text)), *first = g_strndup(text, strcspn(text, " \t:"));
    const char *end = text + (is_host(from, whole) ? strlen(whole) : is_host(from, first) ? strlen(first) : 0);
    while (*end && *end != '#' && !(end[0] == '/' && (end[1] == '/' || end[1] == '*')))
        end++;
    return (size_t)(end - text);
}

/* As in Open MPI, a comment between stars ends an entry, and another may follow it. */
static void read_line(reader *from, const char *rest) {
    do {
        if (from->is_in_comment) {
            rest = strstr(rest, "*/");
            if (!rest)
                return;
            rest += strlen("*/");
        }
        rest += strspn(rest, " \t");
        g_autofree char *entry = g_strndup(rest, strpbrk(rest, "#/") ? entry_length(from, rest) : strlen(rest));
        rest += strlen(entry);
        read_entry(from, entry);
        from->is_in_comment = g_str_has_prefix(rest, "/*");
        rest += from->is_in_comment ? strlen("/*") : 0;
    } while (from->is_in_comment);
}

static void read_pass(reader *from, char **lines, bool wants_exclusions) {
    from->wants_exclusions = wants_exclusions;
    from->is_in_comment = false;
    from->listed = from->exclusions = 0;
    for (from->line = 1; lines[from->line - 1]; from->line++)
        read_line(from, lines[from->line - 1]);
}

static bool may_exclude(char **lines) {
    while (*lines && !strchr(*lines, '^'))
        lines++;
    return *lines != NULL;
}

GArray *mv_hostfile_read(const char *path, const char *platform, const GPtrArray *hosts) {
    g_auto(GStrv) lines = mv_read_lines("hostfile", path);
    g_autoptr(GHashTable) excluded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    reader from = {path, platform, hosts, .entries = g_array_new(FALSE, FALSE, sizeof(mv_host_entry)),
                   .excluded = excluded};
    if (may_exclude(lines))
        read_pass(&from, lines, true);
    read_pass(&from, lines, false);
    if (hosts && from.exclusions > 0 && from.exclusions == from.listed) {
        from.listed = 0;
        for (guint i = 0; i < hosts->len; i++)
            add_entry(&from, hosts->pdata[i], 1);
    }
    if (from.entries->len == 0 && from.exclusions > 0)
        mv_refuse("the hostfile %s leaves no host that ^ does not exclude; " FORMS, path);
    if (from.entries->len == 0)
        mv_refuse("the hostfile %s names no host; " FORMS, path);
    return from.entries;
}
