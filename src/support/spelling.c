#include "support/spelling.h"

#include <string.h>

enum { LONGEST_GUESSED = 96 };

/* NULL if the character stays. */
static const char *plain_form_of(gunichar character) {
    if (g_unichar_type(character) == G_UNICODE_SPACE_SEPARATOR)
        return " ";
    if (character == 0x200b || character == 0x200e || character == 0x2060 || character == 0xfeff)
        return "";
    return character == 0x2212 ? "-" : NULL;
}

void mv_make_plain(GString *text) {
    char *to = text->str;
    for (const char *from = text->str; *from;) {
        gunichar character = (guchar)*from < 0x80 ? 0 : g_utf8_get_char_validated(from, -1);
        const char *plain = character && g_unichar_validate(character) ? plain_form_of(character) : NULL;
        if (plain) {
            from = g_utf8_next_char(from);
            to = mempcpy(to, plain, strlen(plain));
        } else {
            *to++ = *from++;
        }
    }
    g_string_truncate(text, (gsize)(to - text->str));
}

char *mv_plain(const char *text) {
    GString *copy = g_string_new(text);
    mv_make_plain(copy);
    return g_strstrip(g_string_free(copy, FALSE));
}

bool mv_is_among(const char *word, const char *list) {
    size_t length = strlen(word);
    for (const char *each = list; *each; each += *each == ' ') {
        size_t each_length = strcspn(each, " ");
        if (each_length == length && strncmp(each, word, length) == 0)
            return true;
        each += each_length;
    }
    return false;
}

char *mv_listed_spelling(const char *typed, const char *list) {
    g_auto(GStrv) words = g_strsplit(list, " ", -1);
    for (char **word = words; *word; word++)
        if (g_ascii_strcasecmp(*word, typed) == 0)
            return g_strdup(*word);
    return NULL;
}

char *mv_shell_word(const char *word) {
    return g_regex_match_simple("^[\\w/.+,:@=-]+\\z", word, G_REGEX_RAW, 0) ? g_strdup(word) : g_shell_quote(word);
}

bool mv_whole_number(const char *text, long least, long most, long *number) {
    g_autofree char *plain = mv_plain(text);
    return least <= most && g_ascii_string_to_signed(plain, 10, least, most, number, NULL);
}

static bool is_alike(char a, char b) {
    return g_ascii_tolower(a) == g_ascii_tolower(b) || (strchr("-_", a) && strchr("-_", b));
}

/* In letters that are added, dropped, replaced or swapped with the next. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned rows[3][LONGEST_GUESSED + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = (unsigned)j;
    for (size_t i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *second_above = rows[(i + 1) % 3];
        row[0] = (unsigned)i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !is_alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && is_alike(a[i - 1], b[j - 2]) && is_alike(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], second_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

/* As "node1" is of "node1.example.org". */
static bool is_short_name(const char *name, size_t length, const char *of) {
    return length > 0 && g_ascii_strncasecmp(name, of, length) == 0 && of[length] == '.';
}

/* As "node01" and "node1" do. */
static bool differ_in_zeros(const char *a, const char *b) {
    for (bool in_number = false;; in_number = g_ascii_isdigit(*a), a++, b++) {
        while (!in_number && *a == '0' && g_ascii_isdigit(a[1]))
            a++;
        while (!in_number && *b == '0' && g_ascii_isdigit(b[1]))
            b++;
        if (*a != *b || !*a)
            return *a == *b;
    }
}

void mv_guess_consider(mv_guess *guess, const char *candidate) {
    size_t typed_length = strlen(guess->typed), length = strlen(candidate);
    size_t longer = MAX(typed_length, length), allowed = MIN(longer / 3, 3);
    unsigned distance = 0;
    if (!is_short_name(guess->typed, typed_length, candidate) && !is_short_name(candidate, length, guess->typed) &&
        !differ_in_zeros(guess->typed, candidate)) {
        if (longer > LONGEST_GUESSED || longer - MIN(typed_length, length) > allowed)
            return;
        distance = edit_distance(guess->typed, typed_length, candidate, length);
    }
    bool is_better = !guess->best || distance < guess->distance ||
                     (distance == guess->distance && strcmp(candidate, guess->best) < 0);
    if (distance <= allowed && is_better)
        *guess = (mv_guess){guess->typed, candidate, distance};
}

char *mv_guess_advice(const mv_guess *guess, const char *otherwise) {
    return guess->best ? g_strdup_printf("; did you mean '%s'?", guess->best) : g_strdup(otherwise);
}

char *mv_advice_among(const char *typed, const char *list, const char *otherwise) {
    g_auto(GStrv) words = g_strsplit(list, " ", -1);
    mv_guess guess = {.typed = typed};
    for (char **word = words; *word; word++)
        mv_guess_consider(&guess, *word);
    return mv_guess_advice(&guess, otherwise);
}
