#include "sim/platform/placement.h"

#include "sim/platform/hostfile.h"
#include "sim/platform/platform_cluster.h"
#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "wire/spawning.h"

#include <string.h>

enum { USUAL_SPARE_HOSTS = 64, USUAL_SPARE_IN_UNIVERSE = 4 };

static GArray *entries_without_hostfile(long ranks, const GPtrArray *hosts) {
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(mv_host_entry));
    long count = hosts && (!ranks || ranks > hosts->len) ? hosts->len : MAX(ranks, 1);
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

static void require_reach(const mv_xml_file *file, const GPtrArray *hosts) {
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    for (const xmlNode *each = file->root; each; each = mv_xml_following(each)) {
        if (!mv_xml_is(each, "cluster") || mv_cluster_is_flat(each))
            continue;
        for (guint i = g_hash_table_size(used); i < hosts->len; i++)
            g_hash_table_add(used, hosts->pdata[i]);
        mv_cluster_require_reach(file->path, each, used);
    }
}

mv_placement mv_place_ranks(long ranks, const mv_platform_file *platform, const char *hostfile, GArray *listed) {
    const GPtrArray *hosts = platform ? platform->names.hosts : NULL;
    g_autoptr(GArray) entries = listed ? g_array_ref(listed) : entries_without_hostfile(ranks, hosts);
    g_array_set_clear_func(entries, clear_entry);
    long slots = count_slots(entries);
    ranks = ranks ? ranks : slots;
    if (ranks > MV_MOST_RANKS)
        mv_refuse("the hosts of %s have %ld slots, and at most %d ranks can run; say how many with -np",
                  platform && !listed ? platform->file.path : hostfile, slots, MV_MOST_RANKS);
    mv_placement placement = {g_array_new(FALSE, FALSE, sizeof(int)), g_ptr_array_new_with_free_func(g_free),
                              .platform = platform};
    fill_slots(&placement, entries, ranks);
    if (platform)
        require_reach(&platform->file, placement.hosts);
    return placement;
}

static int by_number(const void *a, const void *b) {
    return strverscmp(((const mv_host_entry *)a)->name, ((const mv_host_entry *)b)->name);
}

static GArray *distinct_entries(const GArray *listed) {
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(mv_host_entry));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < listed->len; i++) {
        char *name = g_array_index(listed, mv_host_entry, i).name;
        if (g_hash_table_add(seen, name))
            g_array_append_vals(entries, &(mv_host_entry){.name = g_strdup(name)}, 1);
    }
    return entries;
}

GArray *mv_hosts_with_slots(long slots, long ranks, const mv_platform_file *platform, const GArray *listed) {
    GArray *entries = listed     ? distinct_entries(listed)
                      : platform ? entries_without_hostfile(0, platform->names.hosts)
                                 : entries_without_hostfile((ranks + slots - 1) / slots, NULL);
    g_array_set_clear_func(entries, clear_entry);
    if (!listed)
        g_array_sort(entries, by_number);
    for (guint i = 0; i < entries->len; i++)
        g_array_index(entries, mv_host_entry, i).slots = (int)slots;
    return entries;
}

/* Ranks fill the slots in order, so a placement of more ranks begins with that of fewer. */
void mv_place_spare_slots(mv_placement *placement, GArray *listed, long universe) {
    const mv_platform_file *platform = placement->platform;
    long ranks = placement->host_of->len;
    long slots = listed     ? count_slots(listed)
                 : platform ? platform->names.hosts->len
                            : MAX(universe, ranks + USUAL_SPARE_HOSTS);
    slots = CLAMP(slots, ranks, MIN(ranks + MV_MOST_SPAWNED, MV_MOST_RANKS));
    mv_placement all = mv_place_ranks(slots, platform, NULL, listed);
    g_ptr_array_unref(placement->hosts);
    placement->hosts = all.hosts;
    placement->host_of_spare = g_array_remove_range(all.host_of, 0, (guint)ranks);
    placement->universe = universe ? universe : listed || platform ? slots : ranks + USUAL_SPARE_IN_UNIVERSE;
}
