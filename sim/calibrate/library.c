#include "sim/calibrate/library.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define NAME "Open MPI "

const char *mv_open_mpi_named_in(const char *text) {
    static GRegex *pattern;
    g_autoptr(GMatchInfo) match = NULL;
    if (!pattern)
        pattern = g_regex_new("open[ -]?mpi\\)?[ /:@v-]{1,3}(\\d\\.\\d{1,2}\\.\\d{1,2})",
                              G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    if (!g_regex_match(pattern, text, 0, &match))
        return NULL;
    g_autofree char *version = g_match_info_fetch(match, 1), *name = g_strconcat(NAME, version, NULL);
    return g_intern_string(name);
}

const char *mv_selector_for_library(const char *library) {
    const char *name = library ? mv_open_mpi_named_in(library) : NULL;
    if (!name)
        return NULL;
    char *rest;
    long major = strtol(name + strlen(NAME), &rest, 10), minor = strtol(rest + 1, NULL, 10);
    return major >= 5 ? "openmpi-5" : major == 4 && minor >= 1 ? "openmpi-4.1" : "openmpi-4.0";
}
