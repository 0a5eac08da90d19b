#include "launch/dwarf/mentions.h"

#include "launch/source.h"

#include <glib.h>
#include <string.h>

enum { LONGEST_STATEMENT = 16, LONGEST_FUNCTION = 2000 };

static bool is_in_word(char letter) {
    return g_ascii_isalnum(letter) || letter == '_';
}

/* As in `p = &x`, `c ? x : y`, `{x}` and `p => x`. */
static bool is_assigned_from(const char *line, const char *word) {
    while (word > line && strchr(" \t&(", word[-1]))
        word--;
    if (word > line && word[-1] == ':')
        return word - 1 == line || word[-2] != ':';
    return word > line && strchr("=?{>", word[-1]);
}

static bool is_addressed(const char *line, const char *word) {
    return word > line && word[-1] == '&';
}

/* `is_fit` may be NULL. */
static bool has_name(const mv_mention *sought, int first, int last, bool (*is_fit)(const char *, const char *)) {
    size_t length = strlen(sought->name);
    const char *line;
    for (int number = first; length > 0 && number <= last && (line = mv_source_line_of(sought->path, number));
         number++) {
        for (const char *at = line; (at = (sought->is_fortran ? strcasestr : strstr)(at, sought->name)); at++)
            if ((at == line || !is_in_word(at[-1])) && !is_in_word(at[length]) && (!is_fit || is_fit(line, at)))
                return true;
    }
    return false;
}

/* Whether the statement may go on in the next line. */
static bool is_continued(const mv_mention *sought, int number) {
    const char *line = mv_source_line_of(sought->path, number), *next = mv_source_line_of(sought->path, number + 1);
    if (!line || !next)
        return false;
    if (sought->is_fortran)
        return strchr(line, '&') || (strspn(next, " ") == 5 && next[5] != '0');
    return !strchr(line, ';');
}

static bool statement_has_name(const mv_mention *sought, bool (*is_fit)(const char *, const char *)) {
    int first = sought->called, last = first;
    while (first > MAX(sought->called - LONGEST_STATEMENT, sought->declared + 1) && is_continued(sought, first - 1))
        first--;
    while (last < sought->called + LONGEST_STATEMENT && is_continued(sought, last))
        last++;
    return has_name(sought, first, last, is_fit);
}

bool mv_is_in_statement(const mv_mention *sought) {
    return statement_has_name(sought, NULL);
}

bool mv_is_addressed_in_statement(const mv_mention *sought) {
    return statement_has_name(sought, is_addressed);
}

bool mv_may_be_reached(const mv_mention *sought) {
    int first = MAX(sought->declared, MAX(sought->called - LONGEST_FUNCTION, 1));
    return !mv_source_line_of(sought->path, sought->called) || mv_is_in_statement(sought) ||
           has_name(sought, first, sought->called, is_assigned_from) ||
           (sought->contained && has_name(sought, sought->contained, sought->contained + LONGEST_FUNCTION, NULL));
}
