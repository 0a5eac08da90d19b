/* Text files as editors save them. `what` names the file's role, as in "hostfile". Failures are refused.
 * Each file that is read is noted as an input. */
#ifndef MV_TEXT_FILE_H
#define MV_TEXT_FILE_H

#include <glib.h>

/* For a format that has its own rules about encodings. */
GString *mv_read_bytes(const char *what, const char *path);
/* The file must be in UTF-8. It comes with plain spaces, and with \n for every end of a line. */
GString *mv_read_text(const char *what, const char *path);
char **mv_read_lines(const char *what, const char *path);
/* Of what a command has printed, which may hold any byte but NUL. */
char **mv_read_log(const char *what, const char *path);
/* Of a file in which one line may hold all that a program gets on stdin. */
char **mv_read_long_lines(const char *what, const char *path);
/* Those before the first of `comment_marks`, if any, split at blanks. */
char **mv_words_of(const char *line, const char *comment_marks);

#endif
