/* The shared libraries of a program, as the dynamic linker finds them. */
#ifndef MV_LIBRARIES_H
#define MV_LIBRARIES_H

#include <glib.h>

typedef struct mv_library {
    char *name; /* by which it is asked for */
    char *path; /* absolute; NULL if it cannot be found */
} mv_library;

/* Of mv_library, in the order in which symbols are looked up. `directory` may be NULL. Runs none of their code. */
GArray *mv_libraries_of(const char *program, char **environment, const char *directory);

#endif
