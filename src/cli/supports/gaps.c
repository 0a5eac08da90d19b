#include "cli/supports/gaps.h"

#include "support/files.h"

#include <string.h>

typedef struct known_call {
    const char *name;
    bool is_modelled;
} known_call;

static const known_call known_calls[] = {
#include "modelled.h"
};

/* The call behind a symbol of C, of mpif.h and `use mpi`, or of `use mpi_f08`; or NULL. Open MPI has some calls of the
 * standard as extensions. */
static const known_call *call_behind(const char *symbol) {
    g_autoptr(GRegex) decoration = g_regex_new("^p|(_f08(ts)?)?(_large|_cptr)?_*$", G_REGEX_CASELESS, 0, NULL);
    g_autofree char *name = g_regex_replace_literal(decoration, symbol, -1, 0, "", 0, NULL);
    bool is_persistent = g_regex_match_simple("^MPIX_.*_init$", name, G_REGEX_CASELESS, 0);
    for (const known_call *each = known_calls; each < known_calls + G_N_ELEMENTS(known_calls); each++)
        if (g_ascii_strcasecmp(each->name, name) == 0 ||
            (is_persistent && g_ascii_strcasecmp(each->name + strlen("MPI"), name + strlen("MPIX")) == 0))
            return each;
    return NULL;
}

static bool is_defined_anywhere(const GArray *parts, const char *symbol) {
    for (guint i = 0; i < parts->len; i++)
        if (g_hash_table_contains(g_array_index(parts, mv_part, i).defined, symbol))
            return true;
    return false;
}

/* NULL if all is well. A name that is not known may be a library's extension. */
static const char *missing_call(const GArray *parts, const mv_part *part, const char *symbol) {
    static const char *const of_c_library[] = {"signalfd", "timerfd_create", "daemon", NULL};
    const char *bare = symbol + (g_ascii_tolower(*symbol) == 'p');
    if (g_strv_contains(of_c_library, symbol))
        return part->needs_mpi ? symbol : NULL;
    if (g_ascii_strncasecmp(bare, "mpi_", 4) != 0 && g_ascii_strncasecmp(bare, "mpix_", 5) != 0)
        return NULL;
    if (bare != symbol && g_hash_table_contains(part->defined, bare))
        return NULL; /* a profiling layer only passes on what others call */
    const known_call *known = call_behind(symbol);
    if (known)
        return known->is_modelled ? NULL : known->name;
    bool is_c = g_regex_match_simple("^MPIX?_[A-Z].*[a-z]", bare, 0, 0);
    return is_c && !is_defined_anywhere(parts, symbol) ? bare : NULL;
}

static void note(GTree *gaps, const char *name, const mv_part *user) {
    if (name && !g_tree_lookup(gaps, name))
        g_tree_insert(gaps, (char *)name, g_path_get_basename(user->path));
}

/* In mpi4py, MPI_Comm_join is the method Join. */
static void look_through_script(GTree *gaps, const mv_part *script) {
    g_autofree char *text = NULL;
    g_autoptr(GRegex) class =
        g_regex_new("^MPIX?_((Comm|File|Group|Info|Request|Session|Status|Type|Win)_)?", 0, 0, NULL);
    g_file_get_contents(script->path, &text, NULL, NULL);
    for (const known_call *each = known_calls; text && each < known_calls + G_N_ELEMENTS(known_calls); each++) {
        g_autofree char *method = g_regex_replace_literal(class, each->name, -1, 0, "", 0, NULL);
        g_autofree char *pattern = g_strdup_printf("\\b%c%s\\s*\\(", g_ascii_toupper(*method), method + 1);
        if (!each->is_modelled && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0))
            note(gaps, each->name, script);
    }
}

static int by_name(const void *a, const void *b, void *unused) {
    (void)unused;
    return strcmp(a, b);
}

GTree *mv_gaps_in(const GArray *parts) {
    GTree *gaps = g_tree_new_full(by_name, NULL, NULL, g_free);
    for (guint i = 0; i < parts->len; i++) {
        const mv_part *part = &g_array_index(parts, mv_part, i);
        g_autofree const char **symbols = (const char **)g_hash_table_get_keys_as_array(part->imported, NULL);
        for (const char **symbol = symbols; *symbol; symbol++)
            note(gaps, missing_call(parts, part, *symbol), part);
        if (part->kind == MV_PYTHON_SCRIPT)
            look_through_script(gaps, part);
    }
    return gaps;
}
