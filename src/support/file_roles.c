#include "support/file_roles.h"

#include "support/diagnostics.h"
#include "support/files.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From each key of a file to its role. */
static GHashTable *inputs, *outputs;

/* A file is known by its inode, and by its entry in a folder, which holds before it exists and when it is replaced. */
static GPtrArray *keys_of(const char *path) {
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (exists && !S_ISREG(file.st_mode))
        return keys;
    if (exists)
        g_ptr_array_add(keys, g_strdup_printf("%lu %lu", file.st_dev, file.st_ino));
    g_autofree char *target = mv_final_path(path);
    g_autofree char *folder = g_path_get_dirname(target), *name = g_path_get_basename(target);
    if (mv_descriptor_named(target) < 0 && stat(folder, &file) == 0)
        g_ptr_array_add(keys, g_strdup_printf("%lu %lu/%s", file.st_dev, file.st_ino, name));
    return keys;
}

static void note(GHashTable **roles, const char *path, const char *role) {
    g_autoptr(GPtrArray) keys = keys_of(path);
    if (!*roles)
        *roles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < keys->len; i++)
        g_hash_table_insert(*roles, g_strdup(keys->pdata[i]), g_strdup(role));
}

static const char *role_of(GHashTable *roles, const char *path) {
    g_autoptr(GPtrArray) keys = keys_of(path);
    const char *role = NULL;
    for (guint i = 0; roles && !role && i < keys->len; i++)
        role = g_hash_table_lookup(roles, keys->pdata[i]);
    return role;
}

void mv_note_input(const char *what, const char *path) {
    g_autofree char *role = g_strdup_printf("the %s %s", what, path);
    note(&inputs, path, role);
}

static void note_word(const char *what, const char *word, const char *directory) {
    g_autofree char *inside = directory && *word != '/' ? g_build_filename(directory, word, NULL) : NULL;
    if (*word)
        mv_note_input(what, inside ? inside : word);
}

void mv_note_inputs_among(const char *what, char *const *words, const char *directory) {
    for (; *words; words++) {
        const char *word = *words, *equals = strchr(word, '=');
        g_auto(GStrv) parts = g_strsplit_set(word, "=,:@", -1);
        note_word(what, word, directory);
        if (equals)
            note_word(what, equals + 1, directory);
        if (word[0] == '-' && g_ascii_isalpha(word[1]))
            note_word(what, word + 2, directory);
        for (char **part = parts; parts[0] && parts[1] && *part; part++)
            note_word(what, *part, directory);
    }
}

void mv_note_inputs_in_command(const char *what, const char *command) {
    g_auto(GStrv) words = NULL;
    if (!command || !g_shell_parse_argv(command, NULL, &words, NULL))
        return;
    g_autofree char *program = g_find_program_in_path(words[0]);
    mv_note_inputs_among(what, words, NULL);
    if (program)
        mv_note_input(what, program);
}

bool mv_is_input(const char *path) {
    return role_of(inputs, path) != NULL;
}

bool mv_has_role(const char *path) {
    return mv_is_input(path) || role_of(outputs, path);
}

static void require_no_role(const char *what, const char *path, const char *role) {
    if (role)
        mv_refuse("%s cannot be both the %s and %s; name another file", path, what, role);
}

/* Which libraries a program loads shows only when it runs, so all compiled code counts as input. */
void mv_require_no_input(const char *what, const char *path) {
    require_no_role(what, path, role_of(inputs, path));
    g_autofree char *start = mv_start_of_file(path);
    if (g_str_has_prefix(start, ELFMAG))
        mv_refuse("%s is a program or a library, so it cannot be the %s; name another file", path, what);
}

/* What goes to a descriptor is added to what it has had, so several outputs can share one. */
void mv_claim_output(const char *what, const char *path) {
    g_autofree char *target = mv_final_path(path), *role = g_strdup_printf("the %s %s", what, path);
    mv_require_no_input(what, path);
    if (mv_descriptor_named(target) >= 0)
        return;
    note(&outputs, "/proc/self/fd/2", "where stderr goes");
    note(&outputs, "/proc/self/fd/1", "where stdout goes");
    require_no_role(what, path, role_of(outputs, path));
    note(&outputs, path, role);
}
