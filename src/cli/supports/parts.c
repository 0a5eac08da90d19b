#include "cli/supports/parts.h"

#include "launch/libraries.h"
#include "launch/program.h"
#include "launch/symbols.h"
#include "support/diagnostics.h"
#include "wire/interfaces.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

static void note_symbol(void *context, const char *name, bool is_defined, bool is_weak) {
    const mv_part *part = context;
    if (is_defined || !is_weak)
        g_hash_table_add(is_defined ? part->defined : part->imported, g_strdup(name));
}

/* False if it is there already. */
static bool add_part(GArray *parts, mv_part_kind kind, const char *path, bool is_named) {
    for (guint i = 0; i < parts->len; i++)
        if (strcmp(g_array_index(parts, mv_part, i).path, path) == 0)
            return false;
    mv_part part = {kind,
                    g_strdup(path),
                    is_named,
                    false,
                    g_hash_table_new(g_str_hash, g_str_equal),
                    g_hash_table_new(g_str_hash, g_str_equal)};
    if (kind == MV_BINARY)
        mv_each_symbol(path, note_symbol, &part);
    g_array_append_val(parts, part);
    return true;
}

/* The libraries for other languages import every call, whichever the program makes. */
static bool is_part_of_mpi(const char *library) {
    return mv_stand_in_named(library) ||
           g_regex_match_simple("(^|/)lib(mpich(fort|cxx)|mpi(fort|cxx)|mpi_(cxx|usempi))[^/]*$", library, 0, 0);
}

static const char *path_among(const GArray *libraries, const char *name, const char *user) {
    for (const mv_library *each = (mv_library *)libraries->data;
         each < &g_array_index(libraries, mv_library, libraries->len); each++) {
        if (strcmp(each->name, name) == 0 && !each->path)
            mv_refuse("%s needs the library %s, which cannot be found", user, name);
        if (strcmp(each->name, name) == 0)
            return each->path;
    }
    return NULL;
}

static void add_binary(GArray *parts, const char *path, const GArray *libraries, bool is_named) {
    guint index = parts->len;
    if (!add_part(parts, MV_BINARY, path, is_named))
        return;
    g_auto(GStrv) needed = mv_needed_libraries(path);
    for (char **name = needed; *name; name++) {
        const char *library = is_part_of_mpi(*name) ? NULL : path_among(libraries, *name, path);
        g_array_index(parts, mv_part, index).needs_mpi |= is_part_of_mpi(*name);
        if (library)
            add_binary(parts, library, libraries, false);
    }
}

/* Only what the dynamic linker could load counts as a binary. */
static void add_file(GArray *parts, const char *path) {
    Elf64_Ehdr start = {0};
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "r") : NULL;
    if (!file)
        return;
    (void)!fread(&start, 1, sizeof start - 1, file);
    (void)fclose(file);
    const char *text = (const char *)&start;
    g_auto(GStrv) needed = mv_needed_libraries(path), environment = g_get_environ();
    if (*needed && start.e_machine == EM_X86_64) {
        g_autoptr(GArray) libraries = mv_libraries_of(path, environment, NULL);
        add_binary(parts, path, libraries, true);
    } else if (g_str_has_suffix(path, ".py") || g_regex_match_simple("^#!.*python", text, G_REGEX_RAW, 0)) {
        add_part(parts, MV_PYTHON_SCRIPT, path, true);
    } else if (g_str_has_prefix(text, "#!")) {
        add_part(parts, MV_OTHER_SCRIPT, path, true);
    }
}

bool mv_parts_use_mpi(const GArray *parts) {
    for (guint i = 0; i < parts->len; i++)
        if (g_array_index(parts, mv_part, i).needs_mpi || g_array_index(parts, mv_part, i).kind == MV_PYTHON_SCRIPT)
            return true;
    return false;
}

/* Up to the MPI program, a word may be a command that a wrapper looks up. */
GArray *mv_parts_of(char **words) {
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(mv_part));
    for (char **word = words; *word; word++) {
        g_autofree char *path =
            mv_parts_use_mpi(parts) ? g_canonicalize_filename(*word, NULL) : mv_program_path(*word, NULL);
        add_file(parts, path);
        if (parts->len == 0) /* this says what is wrong with it */
            g_free(mv_program_find(*word));
    }
    return parts;
}
