#include "sim/platform/switches.h"

#include "sim/platform/host_list.h"
#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/spelling.h"
#include "support/text_file.h"

#include <string.h>

enum { MOST_LEVELS = 64 };

static void free_station(void *freed) {
    mv_station *station = freed;
    g_clear_pointer(&station->own_nodes, g_ptr_array_unref);
    g_free(station->name);
    g_free(station);
}

static mv_switch_tree new_tree(void) {
    return (mv_switch_tree){g_ptr_array_new_with_free_func(free_station), g_ptr_array_new_with_free_func(free_station)};
}

void mv_switch_tree_free(mv_switch_tree *tree) {
    g_clear_pointer(&tree->nodes, g_ptr_array_unref);
    g_clear_pointer(&tree->switches, g_ptr_array_unref);
}

static mv_station *add_switch(const mv_switch_tree *tree, char *name, mv_station *parent) {
    mv_station *added = g_memdup2(&(mv_station){name, parent, 0, g_ptr_array_new()}, sizeof *added);
    g_ptr_array_add(tree->switches, added);
    return added;
}

static mv_station *add_node(const mv_switch_tree *tree, char *name, mv_station *parent) {
    mv_station *added = g_memdup2(&(mv_station){name, parent, 1, NULL}, sizeof *added);
    g_ptr_array_add(tree->nodes, added);
    g_ptr_array_add(parent->own_nodes, added);
    return added;
}

static void count_nodes(const mv_switch_tree *tree) {
    for (guint i = 0; i < tree->switches->len; i++)
        ((mv_station *)tree->switches->pdata[i])->nodes = 0;
    for (guint i = 0; i < tree->nodes->len; i++)
        for (mv_station *each = ((mv_station *)tree->nodes->pdata[i])->parent; each; each = each->parent)
            each->nodes++;
}

mv_switch_tree mv_switch_tree_even(long nodes, long nodes_per_switch) {
    mv_switch_tree tree = new_tree();
    mv_station *top = add_switch(&tree, g_strdup("spine"), NULL), *leaf = NULL;
    for (long i = 0; i < nodes; i++) {
        if (i % nodes_per_switch == 0)
            leaf = add_switch(&tree, g_strdup_printf("leaf%ld", i / nodes_per_switch), top);
        add_node(&tree, g_strdup_printf("node%ld", i), leaf);
    }
    count_nodes(&tree);
    return tree;
}

/* A line may name switches that later ones define. */
typedef struct uplink {
    long line;
    const char *child; /* interned */
    mv_station *parent;
} uplink;

typedef struct reader {
    const char *path;
    long line, names;
    mv_switch_tree tree;
    GHashTable *nodes, *switches; /* by name */
    GArray *uplinks;
    bool has_blocks;
} reader;

static GPtrArray *names_in(reader *self, const char *list) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = mv_host_item_length(list);
        g_autofree char *item = g_strndup(list, length);
        const char *fault = length ? mv_host_item_expand(item, MV_MOST_HOSTS - self->names - names->len, names) : NULL;
        if (fault)
            mv_refuse_at(self->path, self->line, "'%.80s' %s", item, fault);
    }
    self->names += names->len;
    return names;
}

static mv_station *define_switch(reader *self, const char *name) {
    if (!*name)
        mv_refuse_at(self->path, self->line, "the switch has no name; write it like SwitchName=s0");
    if (g_hash_table_contains(self->switches, name))
        mv_refuse_at(self->path, self->line, "'%.80s' is defined twice; keep one line for it", name);
    mv_station *defined = add_switch(&self->tree, g_strdup(name), NULL);
    g_hash_table_insert(self->switches, defined->name, defined);
    return defined;
}

static void attach(reader *self, mv_station *parent, const char *list, bool are_nodes) {
    g_autoptr(GPtrArray) names = names_in(self, list);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!are_nodes)
            g_array_append_vals(self->uplinks, &(uplink){self->line, g_intern_string(name), parent}, 1);
        else if (!g_hash_table_contains(self->nodes, name))
            g_hash_table_add(self->nodes, add_node(&self->tree, g_strdup(name), parent)->name);
    }
}

/* Slurm does not use LinkSpeed, and gives it no unit. The rest are what `scontrol show topology` adds. */
static void take_line(reader *self, const char *line) {
    g_auto(GStrv) words = mv_words_of(line, "");
    mv_station *defined = NULL;
    for (char **word = words; *word; word++) {
        char *value = strchr(*word, '=');
        g_autofree char *key = g_ascii_strdown(*word, value ? value++ - *word : -1);
        if (value && !defined && mv_is_among(key, "switchname blockname")) {
            defined = define_switch(self, value);
            self->has_blocks |= *key == 'b';
        } else if (value && defined && mv_is_among(key, "nodes switches")) {
            attach(self, defined, value, *key == 'n');
        } else if (!value || !mv_is_among(key, "linkspeed level blocksizes blocksize blockindex")) {
            mv_refuse_at(self->path, self->line,
                         "'%.80s' is not expected here; a line of topology.conf is like SwitchName=s0 Nodes=n[0-15], "
                         "or SwitchName=top Switches=s[0-3]",
                         *word);
        }
    }
}

static mv_station *top_of(const reader *self, mv_station *station) {
    for (int level = 0; station->parent; level++) {
        if (level == MOST_LEVELS)
            mv_refuse("%s has more than %d levels of switches", self->path, MOST_LEVELS);
        station = station->parent;
    }
    return station;
}

/* A child that has a parent already is passed over. With `takes_spare` its tree is joined to the other, if they are
 * two. */
static void link_switches(const reader *self, bool takes_spare) {
    for (const uplink *each = (uplink *)self->uplinks->data; each < (uplink *)self->uplinks->data + self->uplinks->len;
         each++) {
        mv_station *child = g_hash_table_lookup(self->switches, each->child);
        if (!child)
            mv_refuse_at(self->path, each->line, "no line defines the switch '%.80s'; add one, or take it out here",
                         each->child);
        mv_station *top = top_of(self, child), *other = top_of(self, each->parent);
        if (top == other || (top != child && !takes_spare))
            continue;
        if (takes_spare && other->nodes == 0)
            other->parent = top;
        else
            top->parent = each->parent;
    }
}

mv_switch_tree mv_switch_tree_read(const char *path) {
    g_auto(GStrv) lines = mv_read_lines("topology", path);
    g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) switches = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) uplinks = g_array_new(FALSE, FALSE, sizeof(uplink));
    g_autoptr(GRegex) padded = g_regex_new("\\s*(=)\\s*(?!\\s|\\w+=)|\"", G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) joined = g_string_new(NULL);
    reader self = {path, 1, .tree = new_tree(), nodes, switches, uplinks};
    for (; lines[self.line - 1]; self.line++) {
        char *line = lines[self.line - 1];
        *strchrnul(line, '#') = '\0';
        bool continues = g_str_has_suffix(g_strchomp(line), "\\");
        g_string_append_len(joined, line, (gssize)strlen(line) - continues);
        if (continues && lines[self.line])
            continue;
        g_autofree char *tight = g_regex_replace(padded, joined->str, -1, 0, "\\1", 0, NULL);
        take_line(&self, tight);
        g_string_truncate(joined, 0);
    }
    if (self.tree.nodes->len == 0)
        mv_refuse("%s names no node; a line of topology.conf is like SwitchName=s0 Nodes=n[0-15]", path);
    link_switches(&self, false);
    count_nodes(&self.tree);
    link_switches(&self, true);
    guint blocks = self.has_blocks ? self.tree.switches->len : 0;
    mv_station *top = blocks ? add_switch(&self.tree, g_strdup("between blocks"), NULL) : NULL;
    for (guint i = 0; i < blocks; i++)
        ((mv_station *)self.tree.switches->pdata[i])->parent = top;
    count_nodes(&self.tree);
    return self.tree;
}
