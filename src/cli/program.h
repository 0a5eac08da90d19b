/* Finds the user's program, and makes sure that it is one that can be run. */
#ifndef MV_PROGRAM_H
#define MV_PROGRAM_H

#include <stdbool.h>

/* Returns its absolute path. */
char *mv_program_find(const char *name);
/* Whether the executable uses any of these symbols of a library. The list ends in NULL. */
bool mv_program_imports(const char *path, const char *const *symbols);

#endif
