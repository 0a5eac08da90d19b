#include "cli/verdict/layer_plan.h"

#include "support/diagnostics.h"

#include <string.h>

typedef struct record {
    mv_step step;
    struct record *creation; /* of what it creates, links or renames; NULL if that is the user's */
    int names;               /* that what it creates has */
} record;

/* The journal is played on a tree of the names that it mentions. */
typedef struct entry {
    struct entry *parent; /* NULL for the root, and once it is removed */
    const char *name;
    GHashTable *children;
    char *origin; /* the path that it has had at first, if it is the user's */
    record *creation;
} entry;

typedef struct planner {
    mv_layer_plan plan;
    GHashTable *contents; /* by inode */
    GHashTable *origins;  /* the entries that are the user's */
    GPtrArray *folders;
    entry root;
} planner;

static void survey(planner *work, const char *folder, size_t tree_length) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        mv_content *found = g_new0(mv_content, 1);
        found->place = g_build_filename(folder, name, NULL);
        found->path = tree_length ? found->place + tree_length : NULL;
        if (lstat(found->place, &found->status) != 0 || S_ISLNK(found->status.st_mode) ||
            g_hash_table_contains(work->contents, &found->status.st_ino))
            continue;
        g_hash_table_insert(work->contents, &found->status.st_ino, found);
        chmod(found->place, S_IRWXU);
        if (S_ISDIR(found->status.st_mode) && tree_length) {
            survey(work, found->place, tree_length);
            g_ptr_array_add(work->folders, found);
        }
    }
}

static void attach(entry *child, entry *parent, const char *name) {
    if (!parent->children)
        parent->children = g_hash_table_new(g_str_hash, g_str_equal);
    child->parent = parent;
    child->name = g_intern_string(name);
    g_hash_table_insert(parent->children, (char *)child->name, child);
}

static void detach(entry *child) {
    g_assert(child->parent);
    g_hash_table_remove(child->parent->children, child->name);
    child->parent = NULL;
}

/* A name that is mentioned for the first time stands for whatever the user has there. */
static entry *child_of(planner *work, entry *parent, const char *name) {
    entry *child = parent->children ? g_hash_table_lookup(parent->children, name) : NULL;
    if (child)
        return child;
    child = g_new0(entry, 1);
    attach(child, parent, name);
    g_autofree char *origin = parent->origin ? g_build_filename(parent->origin, name, NULL) : NULL;
    if (origin && !g_hash_table_contains(work->origins, origin)) {
        child->origin = g_steal_pointer(&origin);
        g_hash_table_insert(work->origins, child->origin, child);
    }
    return child;
}

static entry *entry_at(planner *work, const char *path) {
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    entry *found = &work->root;
    for (char **name = names; *name; name++)
        found = **name ? child_of(work, found, *name) : found;
    return found;
}

static char *path_of(const planner *work, const entry *found) {
    if (!found->parent)
        return found == &work->root ? g_strdup("/") : NULL;
    g_autofree char *folder = path_of(work, found->parent);
    return folder ? g_build_filename(folder, found->name, NULL) : NULL;
}

static char *present_path(const planner *work, const char *origin) {
    const entry *known = g_hash_table_lookup(work->origins, origin);
    if (known)
        return path_of(work, known);
    g_autofree char *above = g_path_get_dirname(origin), *folder = present_path(work, above);
    return folder ? g_build_filename(folder, strrchr(origin, '/'), NULL) : NULL;
}

/* `successor` may be NULL. */
static void replace(planner *work, const char *path, entry *successor) {
    entry *old = entry_at(work, path), *parent = old->parent;
    struct stat status;
    work->plan.destroys = work->plan.destroys || (old->origin && lstat(old->origin, &status) == 0);
    if (old->creation)
        old->creation->names--;
    detach(old);
    if (successor)
        attach(successor, parent, old->name);
}

static entry *add_name(planner *work, record *next, record *creation) {
    entry *added = g_new0(entry, 1);
    added->creation = next->creation = creation;
    if (creation)
        creation->names++;
    replace(work, next->step.path, added);
    return added;
}

bool mv_step_creates(const mv_step *step) {
    return step->change.kind == MV_CREATED || step->change.kind == MV_SYMLINKED;
}

static void play(planner *work, record *next) {
    mv_step *step = &next->step;
    if (mv_step_creates(step)) {
        const entry *home = add_name(work, next, next);
        while (!home->origin)
            home = home->parent;
        step->at_first = home->origin;
        step->by_then = path_of(work, home);
    } else if (step->change.kind == MV_COPIED) {
        step->at_first = step->path;
        step->by_then = present_path(work, step->path);
    } else if (step->change.kind == MV_LINKED) {
        add_name(work, next, entry_at(work, step->source)->creation);
    } else if (step->change.kind == MV_RENAMED) {
        entry *moved = entry_at(work, step->source);
        next->creation = moved->creation;
        detach(moved);
        replace(work, step->path, moved);
    } else if (step->change.kind != MV_MARKED) {
        replace(work, step->path, NULL);
    }
}

/* An inode may have served several files in turn, of which the last one sets the marks. */
static void find_content(planner *work, record *next, bool is_gone) {
    const mv_change *change = &next->step.change;
    mv_content *content = change->kind <= MV_MARKED ? g_hash_table_lookup(work->contents, &change->inode) : NULL;
    if (!content)
        return;
    content->marks = change->marks | (change->kind == MV_MARKED ? content->marks : 0);
    if (change->kind != MV_MARKED && !is_gone) {
        next->step.content = content;
        content->is_new = change->kind == MV_CREATED;
    }
    work->plan.destroys |= !content->is_new && content->marks & MV_OVERWRITTEN;
}

/* What a file that is gone has replaced stays in its stead, until that name is removed or gets a file that lasts. A
 * folder that is gone is made all the same, since something that lasts may have passed through it. */
static void add_step(planner *work, record *next) {
    mv_step *step = &next->step;
    bool is_gone = next->creation && next->creation->names == 0;
    bool is_left_out = is_gone && !S_ISDIR(next->creation->step.change.mode);
    find_content(work, next, is_gone);
    if (is_left_out && step->change.kind == MV_RENAMED)
        *step = (mv_step){.change.kind = MV_UNLINKED, .path = step->source};
    else if (is_left_out || step->change.kind == MV_MARKED)
        return;
    g_ptr_array_add(work->plan.steps, step);
}

static GPtrArray *read_journal(const char *layer) {
    g_autofree char *journal = g_strconcat(layer, MV_JOURNAL, NULL);
    g_autoptr(GError) error = NULL;
    char *bytes;
    gsize length;
    if (!g_file_get_contents(journal, &bytes, &length, &error))
        mv_refuse("the program is verified, but what it has written is lost: %s", error->message);
    GPtrArray *records = g_ptr_array_new();
    for (gsize at = 0; at + sizeof(mv_change) < length;) {
        record *next = g_new0(record, 1);
        memcpy(&next->step.change, bytes + at, sizeof(mv_change));
        next->step.path = bytes + at + sizeof(mv_change);
        next->step.source = next->step.path + strlen(next->step.path) + 1;
        g_ptr_array_add(records, next);
        at += sizeof(mv_change) + next->step.change.text_bytes;
    }
    return records;
}

mv_layer_plan mv_plan_of_layer(const char *layer) {
    g_autofree char *tree = g_strconcat(layer, MV_TREE, NULL), *copies = g_strconcat(layer, MV_COPIES, NULL);
    g_autoptr(GPtrArray) records = read_journal(layer), folders = g_ptr_array_new();
    g_autoptr(GHashTable) contents = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) origins = g_hash_table_new(g_str_hash, g_str_equal);
    planner work = {{g_ptr_array_new(), g_ptr_array_new(), false}, contents, origins, folders, {.origin = "/"}};
    g_hash_table_insert(origins, work.root.origin, &work.root);
    survey(&work, tree, strlen(tree));
    survey(&work, copies, 0);
    for (guint i = 0; i < records->len; i++)
        play(&work, records->pdata[i]);
    for (guint i = 0; i < records->len; i++)
        add_step(&work, records->pdata[i]);
    for (guint i = 0; i < folders->len; i++)
        if (((const mv_content *)folders->pdata[i])->is_new)
            g_ptr_array_add(work.plan.new_folders, folders->pdata[i]);
    return work.plan;
}
