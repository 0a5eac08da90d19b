/* mpiverse supports */
#include "cli/commands.h"
#include "cli/flags/options.h"
#include "launch/libraries.h"
#include "launch/program.h"
#include "launch/symbols.h"
#include "support/diagnostics.h"
#include "support/files.h"

#include <string.h>

typedef struct known_call {
    const char *name;
    bool is_modelled;
} known_call;

static const known_call known_calls[] = {
#include "modelled.h"
};

/* The symbols of one file that look like MPI's; both are sets. */
typedef struct image {
    char *path;
    GHashTable *imported, *defined;
} image;

static void note_symbol(void *context, const char *name, bool is_defined, bool is_weak) {
    const image *file = context;
    const char *bare = name + (g_ascii_tolower(*name) == 'p');
    bool looks_like_mpi = g_ascii_strncasecmp(bare, "mpi_", 4) == 0 || g_ascii_strncasecmp(bare, "mpix_", 5) == 0;
    if (looks_like_mpi && (is_defined || !is_weak))
        g_hash_table_add(is_defined ? file->defined : file->imported, g_strdup(name));
}

static void add_image(GArray *images, const char *path) {
    image file = {g_strdup(path), g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(g_str_hash, g_str_equal)};
    mv_each_symbol(path, note_symbol, &file);
    g_array_append_val(images, file);
}

/* MPICH's bindings import every call, whichever the program makes. */
static bool is_part_of_mpi(const char *library) {
    return g_regex_match_simple("(^|/)lib(mpich|mpichfort|mpichcxx|mpifort|mpicxx)\\.so[^/]*$", library, 0, 0);
}

static void add_libraries(GArray *images, const char *program) {
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GArray) libraries = mv_libraries_of(program, environment, NULL);
    for (guint i = 0; i < libraries->len; i++) {
        const mv_library *library = &g_array_index(libraries, mv_library, i);
        if (is_part_of_mpi(library->name))
            continue;
        if (!library->path)
            mv_refuse("%s needs the library %s, which cannot be found", program, library->name);
        add_image(images, library->path);
    }
}

/* The call behind a symbol of C, of mpif.h and `use mpi`, or of `use mpi_f08`; or NULL. */
static const known_call *call_behind(const char *symbol) {
    g_autoptr(GRegex) decoration = g_regex_new("^p|(_f08(ts)?)?(_large|_cptr)?_*$", G_REGEX_CASELESS, 0, NULL);
    g_autofree char *name = g_regex_replace_literal(decoration, symbol, -1, 0, "", 0, NULL);
    for (const known_call *each = known_calls; each < known_calls + G_N_ELEMENTS(known_calls); each++)
        if (g_ascii_strcasecmp(each->name, name) == 0)
            return each;
    return NULL;
}

static bool is_defined_anywhere(const GArray *images, const char *symbol) {
    for (guint i = 0; i < images->len; i++)
        if (g_hash_table_contains(g_array_index(images, image, i).defined, symbol))
            return true;
    return false;
}

/* NULL if all is well. A name that MPICH 4.0 lacks may be a later standard's. */
static const char *missing_call(const GArray *images, const image *file, const char *symbol) {
    if (g_ascii_tolower(*symbol) == 'p' && g_hash_table_contains(file->defined, symbol + 1))
        return NULL; /* a profiling layer only passes on what others call */
    const known_call *known = call_behind(symbol);
    if (known)
        return known->is_modelled ? NULL : known->name;
    bool is_c = g_regex_match_simple("^P?MPIX?_[A-Z].*[a-z]", symbol, 0, 0);
    return is_c && !is_defined_anywhere(images, symbol) ? symbol + (*symbol == 'P') : NULL;
}

static int by_name(const void *a, const void *b, void *unused) {
    (void)unused;
    return strcmp(a, b);
}

/* From each missing call to the name of the first file that uses it. The last image is mpiverse's own library. */
static GTree *find_missing(const GArray *images) {
    GTree *missing = g_tree_new_full(by_name, NULL, NULL, g_free);
    for (guint i = 0; i + 1 < images->len; i++) {
        const image *file = &g_array_index(images, image, i);
        g_autofree const char **symbols = (const char **)g_hash_table_get_keys_as_array(file->imported, NULL);
        for (const char **symbol = symbols; *symbol; symbol++) {
            const char *name = missing_call(images, file, *symbol);
            if (name && !g_tree_lookup(missing, name))
                g_tree_insert(missing, (char *)name, g_path_get_basename(file->path));
        }
    }
    return missing;
}

static gboolean print_missing(void *name, void *user, void *unused) {
    (void)unused;
    printf("%-36s used by %s\n", (const char *)name, (const char *)user);
    return FALSE;
}

int mv_command_supports(char **words) {
    mv_options options = mv_options_parse(
        MV_SUPPORTS, "supports",
        "usage: mpiverse supports PROGRAM\n\n"
        "Lists the MPI calls that the program and its libraries are linked to, and that are not modelled.\n"
        "Exits 0 if there are none, and otherwise 3.",
        words);
    if (!options.operands[0])
        mv_refuse("supports takes a program; usage: mpiverse supports PROGRAM");
    g_autofree char *program = mv_program_find(options.operands[0]);
    g_autofree char *library = mv_installed_path(MV_LIB_FROM_BIN "/libmpich.so.12");
    g_autoptr(GArray) images = g_array_new(FALSE, FALSE, sizeof(image));
    add_image(images, program);
    add_libraries(images, program);
    add_image(images, library);
    g_autoptr(GTree) missing = find_missing(images);
    int count = g_tree_nnodes(missing);
    g_tree_foreach(missing, print_missing, NULL);
    (void)fflush(stdout);
    if (count == 0)
        mv_say("every MPI call that %s is linked to is modelled", options.operands[0]);
    else
        mv_say("%d %s not modelled; a rank stops only if it makes such a call", count,
               count == 1 ? "call is" : "calls are");
    return count == 0 ? MV_STATUS_FINE : MV_STATUS_NO_VERDICT;
}
