#include "cli/platform/placement.h"

#include "cli/base/cfg.h"
#include "cli/base/diagnostics.h"
#include "cli/platform/hostfile.h"
#include "cli/platform/platform_cluster.h"

static GArray *entries_without_hostfile(const mv_options *options, const GPtrArray *hosts) {
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(mv_host_entry));
    long count = hosts && (!options->ranks || options->ranks > hosts->len) ? hosts->len : MAX(options->ranks, 1);
    for (long i = 0; i < count; i++) {
        mv_host_entry entry = {.name = hosts ? g_strdup(hosts->pdata[i]) : g_strdup_printf("n%ld", i), .slots = 1};
        g_array_append_val(entries, entry);
    }
    return entries;
}

static long count_slots(const GArray *entries) {
    long slots = 0;
    for (guint i = 0; i < entries->len; i++)
        slots += g_array_index(entries, mv_host_entry, i).slots;
    return slots;
}

static void fill_slots(mv_placement *placement, const GArray *entries, long ranks) {
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; placement->host_of->len < ranks; i = (i + 1) % entries->len) {
        const mv_host_entry *entry = &g_array_index(entries, mv_host_entry, i);
        if (!g_hash_table_contains(numbers, entry->name)) {
            g_hash_table_insert(numbers, entry->name, GUINT_TO_POINTER(placement->hosts->len));
            g_ptr_array_add(placement->hosts, g_strdup(entry->name));
        }
        int host = GPOINTER_TO_INT(g_hash_table_lookup(numbers, entry->name));
        for (int slot = 0; slot < entry->slots && placement->host_of->len < ranks; slot++)
            g_array_append_val(placement->host_of, host);
    }
}

static void clear_entry(void *entry) {
    g_free(((mv_host_entry *)entry)->name);
}

static const mv_platform_file *read_platform(const mv_options *options) {
    mv_platform_file *platform = mv_platform_file_read(options->platform);
    g_autoptr(GTree) settings = mv_cfg_merge(platform->configuration, options->configuration);
    mv_platform_read_profiles(options->platform, platform->profiles, g_tree_lookup(settings, "path"));
    if (options->bandwidth || options->latency)
        mv_warn("-bandwidth and -latency have no effect with -platform");
    return platform;
}

static void require_reach(const mv_xml_file *file, const GPtrArray *hosts) {
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < hosts->len; i++)
        g_hash_table_add(used, hosts->pdata[i]);
    for (const mv_xml_element *each = file->root; each; each = mv_xml_following(each))
        if (mv_xml_is(each, "cluster"))
            mv_cluster_require_reach(file->path, each, used);
}

mv_placement mv_place(const mv_options *options) {
    static const mv_platform_file *platform;
    static GArray *listed;
    if (options->platform && !platform)
        platform = read_platform(options);
    const GPtrArray *hosts = platform ? platform->names.hosts : NULL;
    if (options->hostfile && !listed)
        listed = mv_hostfile_read(options->hostfile, options->platform, hosts);
    g_autoptr(GArray) entries = listed ? g_array_ref(listed) : entries_without_hostfile(options, hosts);
    g_array_set_clear_func(entries, clear_entry);
    long slots = count_slots(entries), ranks = options->ranks ? options->ranks : slots;
    if (ranks > MV_MOST_RANKS)
        mv_refuse("the hosts of %s have %ld slots, and at most %d ranks can run; say how many with -np",
                  listed ? options->hostfile : options->platform, slots, MV_MOST_RANKS);
    mv_placement placement = {g_array_new(FALSE, FALSE, sizeof(int)), g_ptr_array_new_with_free_func(g_free), platform};
    fill_slots(&placement, entries, ranks);
    if (platform)
        require_reach(&platform->file, placement.hosts);
    return placement;
}
