#include "launch/libraries.h"

#include "support/diagnostics.h"

#include <stdlib.h>
#include <string.h>

#define DYNAMIC_LINKER "/lib64/ld-linux-x86-64.so.2"

static void clear_library(void *library) {
    g_free(((mv_library *)library)->name);
    g_free(((mv_library *)library)->path);
}

static void add_library(GArray *libraries, char *line, const char *directory) {
    char *address = g_strrstr(line, " (0x");
    if (address)
        *address = '\0';
    g_auto(GStrv) halves = g_strsplit(g_strstrip(line), " => ", 2);
    if (!halves[0] || (!halves[1] && (!address || !strchr(halves[0], '/'))))
        return;
    const char *path = halves[1] ? halves[1] : halves[0];
    g_autofree char *here = directory ? g_strdup(directory) : g_get_current_dir();
    mv_library library = {g_strdup(halves[0]), NULL};
    if (address)
        library.path = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
    g_array_append_val(libraries, library);
}

GArray *mv_libraries_of(const char *program, char **environment, const char *directory) {
    g_auto(GStrv) tracing = g_environ_setenv(g_strdupv(environment), "LD_TRACE_LOADED_OBJECTS", "1", TRUE);
    g_autofree char *real = realpath(program, NULL); /* as $ORIGIN is */
    g_autofree char *listing = NULL, *complaint = NULL;
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (!g_spawn_sync(directory, (char *[]){DYNAMIC_LINKER, real ? real : (char *)program, NULL}, tracing,
                      G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, &listing, &complaint, &status, &error) ||
        status != 0)
        mv_refuse("cannot list the libraries of %s: %s", program,
                  error ? error->message : g_strdelimit(g_strstrip(complaint), "\n", ' '));
    GArray *libraries = g_array_new(FALSE, FALSE, sizeof(mv_library));
    g_array_set_clear_func(libraries, clear_library);
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++)
        add_library(libraries, *line, directory);
    return libraries;
}
