/* The command line of mpiexec, as MPICH and Open MPI have it. */
#ifndef MV_EXEC_OPTIONS_H
#define MV_EXEC_OPTIONS_H

#include <glib.h>

typedef struct mv_exec_options {
    long ranks, ranks_a_host; /* 0 if not given */
    const char *hosts, *hostfile, *directory;
    GString *variables; /* those that flags have named, as lines of NAME=VALUE */
    char **operands;    /* the program and its arguments */
    char *fault;        /* the first, for the caller to refuse; the rest is then a guess */
} mv_exec_options;

/* Sets the variables in this process. Prints the help or the version and exits if the words ask for it. */
mv_exec_options mv_exec_options_parse(char **words);

#endif
