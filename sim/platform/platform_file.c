#include "sim/platform/platform_file.h"

#include "sim/platform/node_properties.h"
#include "sim/platform/platform_routes.h"
#include "sim/platform/platform_schema.h"
#include "support/diagnostics.h"
#include "support/spelling.h"

#include <string.h>

const char *mv_cfg_old_key(const char *key) {
    static const char *const renamed[][2] = {{"precision/timing", "surf/precision"},
                                             {"precision/work-amount", "maxmin/precision"}};
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
        if (strcmp(key, renamed[i][0]) == 0)
            return renamed[i][1];
    return key;
}

static void take_setting(mv_platform_file *platform, const xmlNode *property) {
    g_autofree char *key = mv_plain(mv_xml_value(property, "id")), *value = mv_plain(mv_xml_value(property, "value"));
    if (!*key || strchr(key, ':'))
        mv_refuse_at(platform->file.path, xmlGetLineNo(property),
                     "'%.80s' is not the name of an option; write it like <prop id=\"network/model\" value=\"SMPI\"/>",
                     key);
    char *setting = g_strconcat(mv_cfg_old_key(key), ":", value, NULL);
    g_ptr_array_add(platform->configuration, setting);
    g_hash_table_insert(platform->origins, setting,
                        g_strdup_printf("%s:%ld", platform->file.path, xmlGetLineNo(property)));
}

static bool is_wireless(const xmlNode *element) {
    return strcmp(mv_xml_value(element, "sharing_policy"), "WIFI") == 0 ||
           strcmp(mv_xml_value(element, "routing"), "Wifi") == 0;
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

mv_platform_file *mv_platform_file_read(const char *path) {
    mv_platform_file *platform = g_new0(mv_platform_file, 1);
    platform->file = mv_xml_read("platform", path);
    mv_platform_respell(&platform->file);
    platform->names = mv_names_new(&platform->file);
    platform->islands = mv_platform_check_routes(&platform->names);
    if (platform->names.hosts->len == 0)
        mv_refuse_at(path, xmlGetLineNo(platform->file.root),
                     "the platform has no host; add a <cluster>, or a <host> in a <zone>");
    g_ptr_array_sort(platform->names.hosts, by_name);
    platform->profiles = mv_platform_find_profiles(&platform->names);
    for (guint i = 0; i < platform->profiles->len; i++)
        platform->needs_kernel |= g_array_index(platform->profiles, mv_profile_use, i).kind != MV_OF_STATE;
    platform->configuration = g_ptr_array_new_with_free_func(g_free);
    platform->origins = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (xmlNode *each = platform->file.root; each; each = mv_xml_following(each)) {
        mv_check_node_property(path, each);
        if (mv_xml_is(each->parent, "config"))
            take_setting(platform, each);
        platform->needs_kernel |= is_wireless(each);
    }
    return platform;
}

void mv_platform_file_free(mv_platform_file *platform) {
    g_hash_table_unref(platform->origins);
    g_ptr_array_unref(platform->configuration);
    g_array_unref(platform->profiles);
    g_hash_table_unref(platform->islands);
    mv_names_free(&platform->names);
    xmlFreeDoc(platform->file.root->doc);
    g_free(platform);
}

const void *mv_platform_island(const mv_platform_file *platform, const char *host) {
    return mv_island_of(platform->islands, g_hash_table_lookup(platform->names.points, host));
}
