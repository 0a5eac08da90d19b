/* Text files as editors save them. `what` names the file's role, as in "hostfile". Failures are refused.
 * Each file that is read is noted as an input. */
#ifndef MV_TEXT_FILE_H
#define MV_TEXT_FILE_H

#include <glib.h>

/* In UTF-8, with plain spaces, and with \n for every end of a line. A file that is not Unicode has the encoding that
 * an XML declaration in it names, or else Windows-1252. */
GString *mv_read_text(const char *what, const char *path);
char **mv_read_lines(const char *what, const char *path);
/* Of a key file that starts with the group `what`, and in which one line may hold all that a program gets on stdin. */
char **mv_read_long_lines(const char *what, const char *path);
/* Those before the first of `comment_marks`, if any, split at blanks. */
char **mv_words_of(const char *line, const char *comment_marks);

#endif
