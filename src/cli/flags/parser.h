/* Reads flags by a table, for mpiverse's commands and for mpiverse-exec. A flag takes one dash or two, and `=` or a
 * space, as with smpirun and mpiexec; GLib's parser would take -np for -n -p. */
#ifndef MV_FLAGS_PARSER_H
#define MV_FLAGS_PARSER_H

#include <glib.h>
#include <stdbool.h>

typedef enum mv_flag_kind {
    MV_FLAG_SWITCH,
    MV_FLAG_TEXT,
    MV_FLAG_PATH,
    MV_FLAG_INPUT,  /* a path to read */
    MV_FLAG_REPORT, /* a path for what tells how the command has ended */
    MV_FLAG_CHOICE, /* one of the words in `value` */
    MV_FLAG_COUNT,  /* from 1 to `most` */
    MV_FLAG_NUMBER, /* from 0 */
    MV_FLAG_SECONDS,
    MV_FLAG_LIST, /* this kind and those below may be given again */
    MV_FLAG_HELP,
    MV_FLAG_VERSION,
    MV_FLAG_CUSTOM,     /* the caller acts on it */
    MV_FLAG_HARMLESS,   /* another launcher's, with nothing to do here */
    MV_FLAG_UNHONOURED, /* another launcher's, whose effect is missing */
} mv_flag_kind;

typedef struct mv_flag {
    const char *names; /* separated by spaces; NULL ends the table */
    const char *value; /* what the help calls it; NULL if there is none, and two words if there are two */
    mv_flag_kind kind;
    unsigned commands; /* a mask of those that have it; 0 for all */
    size_t field;      /* the offset of what it sets */
    const char *help;  /* NULL leaves it out */
    long most;
} mv_flag;

enum { MV_MOST_FLAGS = 128 };

/* It goes on past a fault, to find the files that the rest of the words name. */
typedef struct mv_parser {
    const mv_flag *flags;
    unsigned command;
    void *fields;
    GPtrArray *inputs, *reports; /* get the values of flags of those kinds */
    const char *name, *hint;     /* for "NAME has no flag -x; HINT" */
    bool warns;
    char **words; /* that are left */

    char *fault;             /* the first */
    const mv_flag *question; /* the first for help or the version, unless a fault came before it */
    const char *given[MV_MOST_FLAGS];
} mv_parser;

typedef struct mv_taken_flag {
    const mv_flag *flag; /* NULL if the command has no such flag */
    const char *spelling;
    char *value; /* the last, if it has two; NULL if it has none, or lacks it */
} mv_taken_flag;

bool mv_parser_is_at_flag(const mv_parser *self);
mv_taken_flag mv_parser_take_flag(mv_parser *self);
/* Moves past `--`, if that comes next. */
void mv_parser_end_flags(mv_parser *self);
/* From here on, no flag counts as given twice for having come before. */
void mv_parser_start_section(mv_parser *self);
/* Notes a fault, and returns false. */
bool mv_parser_object(mv_parser *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool mv_flag_is_of(const mv_flag *flag, unsigned command);
bool mv_flag_is_path(const mv_flag *flag);

#endif
