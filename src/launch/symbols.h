/* The dynamic symbols of a program or a library. */
#ifndef MV_SYMBOLS_H
#define MV_SYMBOLS_H

#include <stdbool.h>

typedef void mv_symbol_visitor(void *context, const char *name, bool is_defined, bool is_weak);

void mv_each_symbol(const char *path, mv_symbol_visitor *visit, void *context);
/* Whether the executable uses any of these symbols of a library. The list ends in NULL. */
bool mv_program_imports(const char *path, const char *const *symbols);
/* The names in its DT_NEEDED entries. Free them with g_strfreev. */
char **mv_needed_libraries(const char *path);

#endif
