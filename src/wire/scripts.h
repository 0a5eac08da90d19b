/* Places in scripts, as both the launcher and the library see them. */
#ifndef MV_WIRE_SCRIPTS_H
#define MV_WIRE_SCRIPTS_H

#include <stdbool.h>
#include <string.h>

/* An address from here on is a line of a script, and its module is the script. Line 0 is its end. */
#define MV_SCRIPT_LINE (1UL << 62)

/* In Python's standard library, or in a package that has been installed. */
static inline bool mv_is_installed_for_python(const char *path) {
    return strstr(path, "/lib/python3") || strstr(path, "/lib64/python3");
}

#endif
