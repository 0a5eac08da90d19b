#include "checker/files/listing_races.h"

#include "base/hash.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

typedef struct change {
    const mv_file_place *place;
    const char *name;
} change;

/* The entries that match a pattern. */
typedef struct view {
    const char *pattern;
    mv_map listings, changes; /* the latest of each rank */
    bool is_reported;
} view;

typedef struct folder {
    const char *path;
    MV_ARRAY(change *) changes;
    MV_ARRAY(view *) views;
} folder;

static mv_map folders;

void mv_listing_races_begin(void) {
    folders = (mv_map){0};
}

static folder *folder_at(const char *path, size_t length) {
    uint64_t key = mv_hash_bytes(0, path, length);
    folder *found = mv_map_get(&folders, key);
    if (!found)
        mv_map_put(&folders, key,
                   found = mv_copy(&(folder){.path = mv_format("%.*s", (int)length, path)}, sizeof *found));
    return found;
}

static void require_order(const folder *within, view *part, const mv_file_place *listing, const change *made) {
    if (part->is_reported || mv_are_ordered(listing, made->place))
        return;
    part->is_reported = true;
    mv_report_file_race(
        within->path, (mv_file_deed){listing, "lists"}, (mv_file_deed){made->place, "changes the entries of"},
        mv_format("the entry is %s", made->name),
        (mv_file_flaw){MV_NO_ORDER,
                       "put a message or a barrier between the two, or keep the new files in another folder"});
}

static bool show_in(view *part, change *made) {
    bool matches = fnmatch(part->pattern, made->name, 0) == 0;
    if (matches)
        mv_map_put(&part->changes, (uint64_t)made->place->rank, made);
    return matches;
}

static view *view_of(folder *whole, const char *pattern) {
    for (int i = 0; i < whole->views.count; i++)
        if (strcmp(whole->views.items[i]->pattern, pattern) == 0)
            return whole->views.items[i];
    view *part = mv_copy(&(view){.pattern = mv_copy_text(pattern)}, sizeof *part);
    for (int i = 0; i < whole->changes.count; i++)
        show_in(part, whole->changes.items[i]);
    MV_PUSH(whole->views, part);
    return part;
}

void mv_list_entries(const mv_file_place *place, const char *path, const char *pattern) {
    folder *listed = folder_at(path, strlen(path));
    view *part = view_of(listed, pattern ? pattern : "*");
    for (const mv_map_slot *slot = part->changes.slots; slot < part->changes.slots + part->changes.capacity; slot++)
        if (slot->value)
            require_order(listed, part, place, slot->value);
    mv_map_put(&part->listings, (uint64_t)place->rank, (void *)place);
}

void mv_change_entry(const mv_file_place *place, const char *path, size_t length) {
    const char *name = (const char *)memrchr(path, '/', length) + 1;
    folder *parent = folder_at(path, MV_MAX((size_t)(name - 1 - path), (size_t)1));
    change *made = mv_copy(&(change){place, mv_format("%.*s", (int)(path + length - name), name)}, sizeof *made);
    MV_PUSH(parent->changes, made);
    for (int i = 0; i < parent->views.count; i++) {
        view *part = parent->views.items[i];
        if (!show_in(part, made))
            continue;
        for (const mv_map_slot *slot = part->listings.slots; slot < part->listings.slots + part->listings.capacity;
             slot++)
            if (slot->value)
                require_order(parent, part, slot->value, made);
    }
}
