/* Turns a command that the running copy wants started into a section for further copies. */
#ifndef MV_COMMANDS_H
#define MV_COMMANDS_H

#include "host/programs.h"

typedef struct mv_command {
    const char *name;
    char *const *arguments; /* after the name, and ending in NULL; may be NULL */
    /* Each of these may be NULL. */
    const char *directory; /* to start in, if not the running copy's */
    const char *folders;   /* to look in before those of PATH, with colons between them */
    const char *variables; /* a NAME=VALUE on each line */
} mv_command;

typedef struct mv_prepared_command {
    mv_section *section; /* NULL if it cannot be started */
    char *directory;     /* as mv_process has it */
    char *obstacle;
    bool is_refused; /* the command is sound, but the host cannot run it; the obstacle is then what it is */
} mv_prepared_command;

/* Follows the #! line of a script, `env`, and a shell script that is one plain command. */
mv_prepared_command mv_command_prepare(const mv_command *command);
void mv_command_start(const mv_prepared_command *prepared, int copy);

#endif
