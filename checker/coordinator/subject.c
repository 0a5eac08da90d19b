#include "checker/coordinator/subject.h"

#include "support/diagnostics.h"
#include "support/file_roles.h"
#include "support/input_limits.h"

void mv_note_inputs_of(const mv_subject *subject) {
    for (guint i = 0; i < subject->sections->len; i++) {
        const mv_job_section *section = mv_section_at(subject->sections, i);
        mv_note_inputs_among("argument", section->arguments, subject->directory);
        mv_note_inputs_among("variable's file", section->variables, subject->directory);
        mv_note_input("program", section->path);
    }
}

char *mv_digest_of_mapped(GMappedFile *file) {
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)g_mapped_file_get_contents(file),
                                       g_mapped_file_get_length(file));
}

char *mv_digest_of(const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (!file)
        mv_refuse("cannot read the program %s", path);
    return mv_digest_of_mapped(file);
}

void mv_key_set_bytes(const mv_key_group *to, const char *key, const char *text) {
    g_autofree char *escaped = g_uri_escape_string(text, "/:=,+@", FALSE);
    g_key_file_set_value(to->file, to->name, key, escaped);
}

static void set_numbered(const mv_key_group *to, const char *name, char *const *texts, guint count) {
    for (guint i = 0; i < count; i++) {
        g_autofree char *key = g_strdup_printf("%s %u", name, i);
        mv_key_set_bytes(to, key, texts[i]);
    }
}

/* The first section's keys are plain, as in a job that has no other. */
static const char *section_key(guint index, const char *name) {
    g_autofree char *key = index ? g_strdup_printf("section %u %s", index, name) : g_strdup(name);
    return g_intern_string(key);
}

static void set_program(const mv_key_group *to, guint index, const mv_job_section *section) {
    mv_key_set_bytes(to, section_key(index, "program"), section->path);
    mv_key_set_bytes(to, section_key(index, "sha256"), section->digest);
}

static void set_command(const mv_key_group *to, guint index, const mv_job_section *section) {
    set_numbered(to, section_key(index, "argument"), section->arguments, g_strv_length(section->arguments));
    set_numbered(to, section_key(index, "variable"), section->variables, g_strv_length(section->variables));
    if (section->ranks)
        g_key_file_set_int64(to->file, to->name, section_key(index, "ranks"), section->ranks);
}

void mv_subject_write(const mv_key_group *to, const mv_subject *subject) {
    const mv_placement *placement = &subject->placement;
    for (guint i = 0; i < subject->sections->len; i++) {
        set_program(to, i, mv_section_at(subject->sections, i));
        if (i == 0)
            mv_key_set_bytes(to, "directory", subject->directory);
        set_command(to, i, mv_section_at(subject->sections, i));
    }
    mv_key_set_bytes(to, "profile", subject->profile);
    mv_key_set_bytes(to, "buffering", subject->buffering);
    if (subject->stack_kib)
        g_key_file_set_int64(to->file, to->name, "stack KiB", subject->stack_kib);
    set_numbered(to, "host", (char **)placement->hosts->pdata, placement->hosts->len);
    g_key_file_set_integer_list(to->file, to->name, "host of rank", (int *)placement->host_of->data,
                                placement->host_of->len);
    if (placement->universe)
        g_key_file_set_int64(to->file, to->name, "universe", placement->universe);
    if (placement->host_of_spare && placement->host_of_spare->len > 0)
        g_key_file_set_integer_list(to->file, to->name, "host of spare slot", (int *)placement->host_of_spare->data,
                                    placement->host_of_spare->len);
    if (subject->input) {
        g_autofree char *encoded =
            g_base64_encode(g_bytes_get_data(subject->input, NULL), g_bytes_get_size(subject->input));
        g_key_file_set_value(to->file, to->name, "input", encoded);
    }
}

mv_secrecy mv_secrecy_of(const mv_subject *subject) {
    bool may_be_secret = subject->input && g_bytes_get_size(subject->input) > 0;
    for (guint i = 0; i < subject->sections->len; i++)
        may_be_secret |= mv_section_at(subject->sections, i)->variables[0] != NULL;
    return may_be_secret ? MV_PRIVATE : MV_PUBLIC;
}

GKeyFile *mv_key_file_at(const char *path) {
    GKeyFile *file = g_key_file_new();
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL);
    return file;
}

bool mv_key_agrees(const mv_key_group *group, GKeyFile *other, const char *key) {
    g_autofree char *first = g_key_file_get_value(group->file, group->name, key, NULL);
    g_autofree char *second = g_key_file_get_value(other, group->name, key, NULL);
    return g_strcmp0(first, second) == 0;
}

bool mv_keys_agree(const mv_key_group *group, GKeyFile *other, const char *ignored) {
    GKeyFile *files[] = {group->file, other};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_auto(GStrv) keys = g_key_file_get_keys(files[i], group->name, NULL, NULL);
        if (!keys)
            return false;
        for (char **key = keys; *key; key++)
            if (!g_regex_match_simple(ignored, *key, G_REGEX_RAW, 0) && !mv_key_agrees(group, other, *key))
                return false;
    }
    return true;
}

char *mv_key_get_bytes(const mv_key_group *from, const char *key, bool required) {
    g_autofree char *escaped = g_key_file_get_value(from->file, from->name, key, NULL);
    char *text = escaped ? g_uri_unescape_string(escaped, NULL) : NULL;
    if (!text && (escaped || required))
        mv_refuse("%s is damaged: its '%s' is %s", from->path, key, escaped ? "not escaped properly" : "missing");
    return text;
}

/* It must match the regular expression. */
static char *get_word(const mv_key_group *from, const char *key, const char *pattern) {
    char *word = mv_key_get_bytes(from, key, true);
    if (!g_regex_match_simple(pattern, word, G_REGEX_RAW, 0))
        mv_refuse("%s is damaged: its '%s' cannot be '%s'", from->path, key, word);
    return word;
}

static GPtrArray *get_numbered(const mv_key_group *from, const char *name, bool required) {
    GPtrArray *texts = g_ptr_array_new();
    for (;;) {
        g_autofree char *key = g_strdup_printf("%s %u", name, texts->len);
        char *text = mv_key_get_bytes(from, key, required && texts->len == 0);
        if (!text)
            return texts;
        g_ptr_array_add(texts, text);
    }
}

static GArray *get_hosts_of(const mv_key_group *from, const char *what, guint hosts, bool required) {
    gsize count = 0;
    g_autofree char *key = g_strconcat("host of ", what, NULL);
    g_autofree int *host_of = g_key_file_get_integer_list(from->file, from->name, key, &count, NULL);
    bool valid =
        count <= MV_MOST_RANKS && (count > 0 || (!required && !g_key_file_has_key(from->file, from->name, key, NULL)));
    for (gsize i = 0; valid && i < count; i++)
        valid = (guint)host_of[i] < hosts;
    if (!valid)
        mv_refuse("%s is damaged: its '%s' does not give each %s one of the hosts", from->path, key, what);
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(int)), host_of, (guint)count);
}

static mv_placement get_placement(const mv_key_group *from) {
    mv_placement placement = {.hosts = get_numbered(from, "host", true)};
    placement.host_of = get_hosts_of(from, "rank", placement.hosts->len, true);
    placement.host_of_spare = get_hosts_of(from, "spare slot", placement.hosts->len, false);
    gint64 universe = g_key_file_get_int64(from->file, from->name, "universe", NULL);
    placement.universe = universe > 0 ? CLAMP(universe, placement.host_of->len, MV_MOST_RANKS) : 0;
    return placement;
}

static char **get_words(const mv_key_group *from, const char *name, bool required) {
    GPtrArray *words = get_numbered(from, name, required);
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static GArray *get_sections(const mv_key_group *from, long ranks) {
    GArray *sections = g_array_new(FALSE, FALSE, sizeof(mv_job_section));
    bool has_several = g_key_file_has_key(from->file, from->name, "ranks", NULL) ||
                       g_key_file_has_key(from->file, from->name, section_key(1, "program"), NULL);
    do {
        guint index = sections->len;
        mv_job_section section = {
            has_several ? g_key_file_get_int64(from->file, from->name, section_key(index, "ranks"), NULL) : 0,
            get_words(from, section_key(index, "argument"), true),
            get_words(from, section_key(index, "variable"), false),
            mv_key_get_bytes(from, section_key(index, "program"), true),
            mv_key_get_bytes(from, section_key(index, "sha256"), true)};
        if (has_several && (section.ranks < 1 || section.ranks > ranks))
            mv_refuse("%s is damaged: the ranks of its programs do not add up to those of the job", from->path);
        ranks -= section.ranks;
        g_array_append_val(sections, section);
    } while (has_several &&
             (ranks > 0 || g_key_file_has_key(from->file, from->name, section_key(sections->len, "program"), NULL)));
    return sections;
}

mv_subject mv_subject_read(const mv_key_group *from) {
    mv_placement placement = get_placement(from);
    g_autofree char *input = g_key_file_get_value(from->file, from->name, "input", NULL);
    gsize input_length = 0;
    guchar *decoded = input ? g_base64_decode(input, &input_length) : NULL;
    return (mv_subject){.sections = get_sections(from, placement.host_of->len),
                        .directory = mv_key_get_bytes(from, "directory", true),
                        .placement = placement,
                        .profile = get_word(from, "profile", "^(standard|mpich|openmpi)$"),
                        .buffering = get_word(from, "buffering", "^(any|zero|infinite)$"),
                        .stack_kib = CLAMP(g_key_file_get_int64(from->file, from->name, "stack KiB", NULL), 0, 1 << 30),
                        .input = input ? g_bytes_new_take(decoded, input_length) : NULL};
}
