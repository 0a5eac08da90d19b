#include "mpi_model/info.h"

#include <string.h>

static mv_info_entry *entry_of(const mv_info *info, const char *key) {
    for (int i = 0; info && i < info->entries.count; i++)
        if (strcmp(info->entries.items[i].key, key) == 0)
            return &info->entries.items[i];
    return NULL;
}

mv_info *mv_info_new(const mv_info *original) {
    mv_info *info = MV_NEW(mv_info);
    for (int i = 0; original && i < original->entries.count; i++) {
        const mv_info_entry *entry = &original->entries.items[i];
        MV_PUSH(info->entries, (mv_info_entry){mv_copy_text(entry->key), mv_copy_text(entry->value)});
    }
    return info;
}

void mv_info_free(mv_info *info) {
    if (!info)
        return;
    for (int i = 0; i < info->entries.count; i++) {
        mv_free(info->entries.items[i].key);
        mv_free(info->entries.items[i].value);
    }
    mv_free(info->entries.items);
    mv_free(info);
}

const char *mv_info_get(const mv_info *info, const char *key) {
    const mv_info_entry *entry = entry_of(info, key);
    return entry ? entry->value : NULL;
}

void mv_info_set(mv_info *info, const char *key, const char *value) {
    mv_info_entry *entry = entry_of(info, key);
    char *copy = mv_copy_text(value);
    if (entry) {
        mv_free(entry->value);
        entry->value = copy;
    } else {
        MV_PUSH(info->entries, (mv_info_entry){mv_copy_text(key), copy});
    }
}

bool mv_info_delete(mv_info *info, const char *key) {
    mv_info_entry *entry = entry_of(info, key);
    if (!entry)
        return false;
    mv_free(entry->key);
    mv_free(entry->value);
    const mv_info_entry *last = &info->entries.items[--info->entries.count];
    memmove(entry, entry + 1, (size_t)(last - entry) * sizeof *entry);
    return true;
}
