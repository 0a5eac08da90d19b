/* Words as people type and paste them. */
#ifndef MV_SPELLING_H
#define MV_SPELLING_H

#include <glib.h>
#include <stdbool.h>

/* Replaces what a word processor or a web page puts for a space or a minus, and drops what cannot be seen. */
void mv_make_plain(GString *text);
/* The same on a copy, with no blanks at either end. */
char *mv_plain(const char *text);
/* Whether `word` is in a list with one space between its words. */
bool mv_is_among(const char *word, const char *list);
/* The word of such a list that differs from `typed` in case at most; or NULL. */
char *mv_listed_spelling(const char *typed, const char *list);
/* As it is typed into a shell: in quotes, unless it needs none. */
char *mv_shell_word(const char *word);
/* Takes a sign, and blanks around the number. */
bool mv_whole_number(const char *text, long least, long most, long *number);

/* The search for what a mistyped word was meant to be. Start with only `typed` set. */
typedef struct mv_guess {
    const char *typed, *best;
    unsigned distance;
} mv_guess;

void mv_guess_consider(mv_guess *guess, const char *candidate);
/* "; did you mean 'x'?", or else `otherwise`. */
char *mv_guess_advice(const mv_guess *guess, const char *otherwise);
/* The same for a list as mv_is_among takes it. */
char *mv_advice_among(const char *typed, const char *list, const char *otherwise);

#endif
