#include "support/diagnostics.h"

#include <stdio.h>
#include <stdlib.h>

static void print_line(const char *label, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    fprintf(stderr, "mpiverse: %s%s\n", label, text);
}

void mv_refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("error: ", format, arguments);
    va_end(arguments);
    exit(MV_STATUS_BAD_INPUT);
}

void mv_refuse_at(const char *path, long line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cut_anywhere = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_utf8_make_valid(cut_anywhere, -1);
    for (char *each = text; *each; each++)
        if (g_ascii_iscntrl(*each))
            *each = ' ';
    mv_refuse("%s:%ld: %s", path, line, g_strchomp(text));
}

void mv_warn(const char *format, ...) {
    static GHashTable *given;
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    given = given ? given : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_add(given, text))
        mv_say("warning: %s", text);
}

void mv_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}
