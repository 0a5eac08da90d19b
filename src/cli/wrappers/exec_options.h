/* The command line of mpiexec, as MPICH and Open MPI have it. */
#ifndef MV_EXEC_OPTIONS_H
#define MV_EXEC_OPTIONS_H

#include <glib.h>
#include <stdbool.h>

typedef struct mv_exec_options {
    long ranks, ranks_a_host; /* 0 if not given; the former is of the first program */
    const char *hosts, *hostfile, *directory;
    GString *variables; /* those that flags have named, as lines of NAME=VALUE */
    GPtrArray *job;     /* the programs with their own flags, in mpiverse's words; it ends in NULL */
    bool has_sections;
    char *fault; /* the first, for the caller to refuse; the rest is then a guess */
} mv_exec_options;

/* Sets the variables of the whole job in this process. Prints the help or the version and exits if the words ask for
 * it. */
mv_exec_options mv_exec_options_parse(char **words);

#endif
