/* The files that hold a command's code, as far as that can be told without running it. */
#ifndef MV_SUPPORTS_PARTS_H
#define MV_SUPPORTS_PARTS_H

#include <glib.h>
#include <stdbool.h>

typedef enum mv_part_kind { MV_BINARY, MV_PYTHON_SCRIPT, MV_OTHER_SCRIPT } mv_part_kind;

typedef struct mv_part {
    mv_part_kind kind;
    char *path;
    bool is_named; /* by the command, and not by another part */
    bool needs_mpi;
    GHashTable *imported, *defined; /* sets of symbols; a weak import is not among them */
} mv_part;

/* Of mv_part: the binaries and scripts among the words, and their libraries, but for MPI's own. */
GArray *mv_parts_of(char **words);
/* Whether one needs an MPI library, or is a Python script. */
bool mv_parts_use_mpi(const GArray *parts);

#endif
