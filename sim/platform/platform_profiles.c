#include "sim/platform/platform_profiles.h"

#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/text_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *attribute, *connections, *noun;
} kinds[] = {
    [MV_OF_STATE] = {"state_file", "HOST_AVAIL LINK_AVAIL", "state"},
    [MV_OF_SPEED] = {"speed_file", "SPEED", "speed"},
    [MV_OF_BANDWIDTH] = {"bandwidth_file", "BANDWIDTH", "bandwidth"},
    [MV_OF_LATENCY] = {"latency_file", "LATENCY", "latency"},
};

static mv_profile_use use_in(mv_platform_names *names, GHashTable *traces, const xmlNode *connection) {
    const char *path = names->file->path, *kind = mv_xml_value(connection, "kind");
    mv_profile_use use = {.is_link = mv_is_among(kind, "LINK_AVAIL BANDWIDTH LATENCY"),
                          .name = mv_xml_value(connection, "element"),
                          .line = xmlGetLineNo(connection),
                          .trace = g_hash_table_lookup(traces, mv_xml_value(connection, "trace"))};
    for (mv_profile_kind each = 0; each < G_N_ELEMENTS(kinds); each++)
        use.kind = mv_is_among(kind, kinds[each].connections) ? each : use.kind;
    if (!use.trace)
        mv_refuse_at(path, use.line, "the platform has no <trace> with the id '%.80s'; add it, or correct the name",
                     mv_xml_value(connection, "trace"));
    use.file = mv_xml_value(use.trace, "file");
    const xmlNode *target = (use.is_link ? mv_names_link : mv_names_host)(names, connection, "element");
    if (use.is_link && use.kind != MV_OF_STATE &&
        (!target || !mv_xml_is(target, "link") || strcmp(mv_xml_value(target, "id"), use.name) != 0))
        mv_refuse_at(path, use.line, "only a whole <link> can have a %s profile, and '%.80s' is none; write it as one",
                     kinds[use.kind].noun, use.name);
    return use;
}

static void refuse_second_profiles(const char *path, const GArray *uses) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < uses->len; i++) {
        const mv_profile_use *use = &g_array_index(uses, mv_profile_use, i);
        if (use->kind != MV_OF_STATE && !g_hash_table_add(seen, g_strdup_printf("%d%s", use->kind, use->name)))
            mv_refuse_at(path, use->line, "'%s' has a second %s profile; keep one", use->name, kinds[use->kind].noun);
    }
}

GArray *mv_platform_find_profiles(mv_platform_names *names) {
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(mv_profile_use));
    g_autoptr(GHashTable) traces = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) connections = g_ptr_array_new();
    for (xmlNode *each = names->file->root; each; each = mv_xml_following(each)) {
        const char *id = mv_xml_value(each, "id");
        if (mv_xml_is(each, "trace") && !g_hash_table_insert(traces, (void *)id, each))
            mv_refuse_at(names->file->path, xmlGetLineNo(each), "there is another <trace> with the id '%s'; rename one",
                         id);
        if (mv_xml_is(each, "trace_connect"))
            g_ptr_array_add(connections, each);
        for (mv_profile_kind kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
            const char *file = mv_xml_value(each, kinds[kind].attribute);
            if (*file)
                g_array_append_vals(
                    uses, &(mv_profile_use){kind, mv_xml_is(each, "link"), id, xmlGetLineNo(each), .file = file}, 1);
        }
    }
    for (guint i = 0; i < connections->len; i++) {
        mv_profile_use use = use_in(names, traces, connections->pdata[i]);
        g_array_append_val(uses, use);
    }
    refuse_second_profiles(names->file->path, uses);
    return uses;
}

static char *in_folder(const char *folder, const char *file) {
    return g_path_is_absolute(file) || strcmp(folder, ".") == 0 ? g_strdup(file) : g_build_filename(folder, file, NULL);
}

static char *locate(const char *platform, const mv_profile_use *use, const char *last_folder) {
    g_autofree char *beside = g_path_get_dirname(platform);
    g_autofree char *with_slashes = g_strdelimit(g_strdup(use->file), "\\", '/');
    const char *const folders[] = {beside, ".", last_folder ? last_folder : "."};
    int first_fault = 0;
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = in_folder(folders[i / 2], i % 2 ? with_slashes : use->file);
        int fault = access(path, R_OK) != 0 ? errno : g_file_test(path, G_FILE_TEST_IS_DIR) ? EISDIR : 0;
        if (!fault)
            return g_steal_pointer(&path);
        first_fault = first_fault ? first_fault : fault;
    }
    mv_refuse_at(platform, use->trace ? xmlGetLineNo(use->trace) : use->line, "cannot read the %s file %s: %s",
                 kinds[use->kind].noun, in_folder(beside, use->file), g_strerror(first_fault));
}

/* As in SimGrid, the periodicity of a <trace> holds only for the text inside it. */
static mv_time_profile *read_profile(const char *platform, const mv_profile_use *use, const char *folder) {
    if (!*use->file) {
        const xmlNode *trace = use->trace;
        xmlChar *content = xmlNodeGetContent(trace);
        g_autoptr(GString) text = g_string_new((const char *)content);
        xmlFree(content);
        mv_make_plain(text);
        g_auto(GStrv) lines = g_strsplit_set(text->str, "\n", -1);
        return mv_time_profile_parse(use->kind, platform, xmlGetLineNo(trace), lines,
                                     mv_xml_value(trace, "periodicity"));
    }
    g_autofree char *path = locate(platform, use, folder), *what = g_strconcat(kinds[use->kind].noun, " file", NULL);
    g_auto(GStrv) lines = mv_read_lines(what, path);
    return mv_time_profile_parse(use->kind, path, 1, lines, "");
}

void mv_platform_read_profiles(const char *platform, GArray *uses, const char *folder) {
    g_autoptr(GHashTable) read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < uses->len; i++) {
        mv_profile_use *use = &g_array_index(uses, mv_profile_use, i);
        char *key = g_strdup_printf("%d %p %s", use->kind, (const void *)use->trace, use->file);
        use->profile = g_hash_table_lookup(read, key);
        if (!use->profile) {
            use->profile = read_profile(platform, use, folder);
            if (use->profile->simgrid_text->len == 0)
                mv_warn("%s:%ld: the %s profile of %s has no event", platform,
                        use->trace ? xmlGetLineNo(use->trace) : use->line, kinds[use->kind].noun, use->name);
        }
        g_hash_table_insert(read, key, (void *)use->profile);
    }
}
