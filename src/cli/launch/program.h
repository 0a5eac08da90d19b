/* Finds the user's program, and makes sure that it is one that can be run. */
#ifndef MV_PROGRAM_H
#define MV_PROGRAM_H

#include <stdbool.h>

/* Returns its absolute path. */
char *mv_program_find(const char *name);
typedef void mv_symbol_visitor(void *context, const char *name, bool is_defined, bool is_weak);
/* Visits the dynamic symbols of a program or a library. */
void mv_each_symbol(const char *path, mv_symbol_visitor *visit, void *context);
/* Whether the executable uses any of these symbols of a library. The list ends in NULL. */
bool mv_program_imports(const char *path, const char *const *symbols);

#endif
