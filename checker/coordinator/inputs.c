#include "checker/coordinator/inputs.h"

#include "checker/coordinator/subject.h"
#include "support/file_roles.h"
#include "wire/journal.h"

#include <string.h>
#include <sys/stat.h>

#define NO_FILE "-"

mv_inputs mv_inputs_new(void) {
    return (mv_inputs){.all = g_ptr_array_new(), .by_name = g_hash_table_new(g_str_hash, g_str_equal)};
}

static const char *path_of(const mv_input *input) {
    return input->name + 1;
}

static char *stamp_of(const mv_input *input) {
    struct stat file;
    if (*input->name != MV_ON_CONTENTS || stat(path_of(input), &file) != 0 || !S_ISREG(file.st_mode))
        return g_strdup(NO_FILE);
    return g_strdup_printf("%ld %ld.%09ld", file.st_mtim.tv_sec, file.st_size, file.st_mtim.tv_nsec);
}

static bool has_other_libraries(const mv_inputs *inputs) {
    for (guint i = 0; i < inputs->all->len; i++)
        if (*((const mv_input *)inputs->all->pdata[i])->name == MV_ON_LIBRARIES)
            return true;
    return false;
}

void mv_inputs_add(mv_inputs *inputs, const char *name, const char *digest) {
    if (!*name || g_hash_table_contains(inputs->by_name, name))
        return;
    if (*name == MV_ON_LIBRARIES && has_other_libraries(inputs)) {
        inputs->changed = "the list of the program's libraries";
        return;
    }
    mv_input *input = g_new(mv_input, 1);
    *input = (mv_input){.name = g_strdup(name), .digest = g_strdup(digest)};
    input->stamp = stamp_of(input);
    g_ptr_array_add(inputs->all, input);
    g_hash_table_insert(inputs->by_name, input->name, input);
    if (inputs->unrecorded_until && g_ascii_strtoll(input->stamp, NULL, 10) > inputs->unrecorded_until)
        inputs->changed = input->name + 1;
}

/* What mpiverse leaves in a folder does not count. */
static char *digest_of_folder(const char *path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    guint64 sum = 0;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        if (!g_regex_match_simple("^" MV_LAYERS_PREFIX "|\\.(checkpoint(\\.old)?|schedule)(\\.[A-Z0-9]{6})?$", name,
                                  G_REGEX_RAW, 0) &&
            (mv_is_input(entry) || !mv_has_role(entry)))
            sum += g_str_hash(name);
    }
    return g_strdup_printf("entries-%lx", sum);
}

static char *digest_now(const mv_input *input) {
    struct stat file;
    if (*input->name == MV_ON_LIBRARIES || stat(path_of(input), &file) != 0)
        return g_strdup(NO_FILE);
    if (*input->name == MV_ON_CONTENTS && S_ISDIR(file.st_mode))
        return digest_of_folder(path_of(input));
    bool has_contents = *input->name == MV_ON_CONTENTS && S_ISREG(file.st_mode);
    g_autoptr(GMappedFile) mapped = has_contents ? g_mapped_file_new(path_of(input), FALSE, NULL) : NULL;
    return mapped ? mv_digest_of_mapped(mapped) : g_strdup_printf("type-%o", file.st_mode & S_IFMT);
}

static bool has_other_stamp(const mv_input *input) {
    g_autofree char *stamp = stamp_of(input);
    return strcmp(stamp, input->stamp) != 0;
}

const char *mv_input_digest(mv_input *input) {
    if (!input->digest)
        input->digest = has_other_stamp(input) ? g_strdup("changed") : digest_now(input);
    return input->digest;
}

const char *mv_input_changed_since_checkpoint(mv_inputs *inputs) {
    for (guint i = 0; i < inputs->all->len; i++) {
        mv_input *input = inputs->all->pdata[i];
        g_autofree char *digest = digest_now(input);
        if (strcmp(digest, mv_input_digest(input)) != 0)
            return path_of(input);
    }
    return NULL;
}

const char *mv_input_changed_during_search(mv_inputs *inputs) {
    for (guint i = 0; !inputs->changed && i < inputs->all->len; i++)
        if (has_other_stamp(inputs->all->pdata[i]))
            return path_of(inputs->all->pdata[i]);
    return inputs->changed;
}

void mv_inputs_protect(const mv_inputs *inputs) {
    for (guint i = 0; i < inputs->all->len; i++) {
        const mv_input *input = inputs->all->pdata[i];
        if (strcmp(input->stamp, NO_FILE) != 0)
            mv_note_input("file that the program reads", path_of(input));
    }
}
