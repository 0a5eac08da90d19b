#include "launch/dwarf/subscripts.h"

#include "launch/source.h"

#include <glib.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_STATEMENT = 16 };

static bool is_older(const char *path, const char *other) {
    struct stat a, b;
    if (!other || stat(path, &a) != 0 || stat(other, &b) != 0)
        return false;
    return a.st_mtim.tv_sec != b.st_mtim.tv_sec ? a.st_mtim.tv_sec < b.st_mtim.tv_sec
                                                : a.st_mtim.tv_nsec <= b.st_mtim.tv_nsec;
}

/* The list of arguments that starts there, without spaces, and without what is inside further brackets. NULL if it does
 * not end, or has a comment, a literal or a directive. */
static char *outline_of(const char *path, int line, const char *at) {
    g_autoptr(GString) outline = g_string_new(NULL);
    int depth = 0;
    for (int last = line + LONGEST_STATEMENT; at && line < last; at = mv_source_line_of(path, ++line)) {
        for (; *at; at++) {
            if (strchr("\"'#", *at) || (*at == '/' && (at[1] == '/' || at[1] == '*')))
                return NULL;
            depth -= strchr(")]}", *at) != NULL;
            if (depth < 0)
                return g_strdup(outline->str);
            if (depth == 0 && !g_ascii_isspace(*at))
                g_string_append_c(outline, *at);
            depth += strchr("([{", *at) != NULL;
        }
    }
    return NULL;
}

static guint place_of_recvbuf(const char *called) {
    if (g_str_has_suffix(called, "endrecv"))
        return 5;
    if (strstr(called, "educe") || g_str_has_suffix(called, "can"))
        return 1;
    return g_str_has_suffix(called, "ather") || g_str_has_suffix(called, "catter") || g_str_has_suffix(called, "toall")
               ? 3
               : G_MAXUINT;
}

static void read_argument(const char *outline, mv_subscripts *found, int which) {
    static GRegex *pattern;
    g_autoptr(GMatchInfo) match = NULL;
    if (!pattern)
        pattern = g_regex_new("^(?|&(\\w+)(?:\\[\\])+|(\\w+)(?:\\[\\])+|(\\w+)\\+[^?+][^?]*)$", G_REGEX_RAW, 0, NULL);
    if (!g_regex_match(pattern, outline, 0, &match))
        return;
    g_autofree char *name = g_match_info_fetch(match, 1);
    const char *rest = outline + (*outline == '&') + strlen(name);
    found->arrays[which] = g_intern_string(name);
    found->is_element[which] = *rest == '+' || (*outline == '&' && strcmp(rest, "[]") == 0);
}

mv_subscripts mv_subscripts_at(const char *path, int line, const char *binary) {
    static GRegex *pattern;
    g_autoptr(GMatchInfo) match = NULL;
    const char *text = mv_source_line_of(path, line);
    mv_subscripts found = {0};
    int end;
    if (!pattern)
        pattern = g_regex_new("\\b(MPI_[A-Z][a-z]\\w*)\\s*\\(", G_REGEX_RAW, 0, NULL);
    if (!text || !g_regex_match(pattern, text, 0, &match) || !g_match_info_fetch_pos(match, 0, NULL, &end))
        return found;
    g_autofree char *called = g_match_info_fetch(match, 1), *outline = outline_of(path, line, text + end);
    if (!outline || !*outline || g_match_info_next(match, NULL) || !is_older(path, binary))
        return found;
    g_auto(GStrv) arguments = g_strsplit(outline, ",", -1);
    read_argument(arguments[0], &found, 0);
    if (place_of_recvbuf(called) < g_strv_length(arguments))
        read_argument(arguments[place_of_recvbuf(called)], &found, 1);
    found.called = found.arrays[0] || found.arrays[1] ? g_intern_string(called) : NULL;
    return found;
}
