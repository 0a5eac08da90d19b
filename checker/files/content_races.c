#include "checker/files/content_races.h"

#include "base/hash.h"
#include "base/intervals.h"
#include "base/text.h"

/* A file's size counts as a byte before its first, to which each change appends. So do a folder's entries. */
enum { SUMMARY = 0, FIRST_BYTE = 1, MOST_REPORTS = 16 };

typedef struct access {
    mv_interval range;
    mv_file_use_kind kind;
    const mv_file_place *place;
} access;

typedef struct history {
    mv_interval *accesses;
    access *latest;
    uint64_t serial;
    int reports;
    bool is_folder;
} history;

typedef struct arrival {
    access *access;
    history *file;
    const char *path;
    MV_ARRAY(access *) outdated;
} arrival;

static mv_map histories;

void mv_content_races_begin(void) {
    histories = (mv_map){0};
}

static bool conflict(const access *a, const access *b) {
    if (a->kind > b->kind)
        return conflict(b, a);
    switch (a->kind) {
    case MV_READ:
        return b->kind >= MV_WRITE;
    case MV_READ_AHEAD:
        return b->kind >= MV_APPEND;
    case MV_APPEND:
        return b->kind == MV_TRUNCATION;
    case MV_TRUNCATION:
        return a->range.low != b->range.low;
    default:
        return true;
    }
}

static mv_file_deed deed_of(const history *file, const access *use) {
    static const char *const deeds[] = {[MV_READ] = "reads",
                                        [MV_READ_AHEAD] = "reads",
                                        [MV_WRITE] = "writes",
                                        [MV_APPEND] = "appends to",
                                        [MV_TRUNCATION] = "truncates"};
    if (use->range.low != SUMMARY)
        return (mv_file_deed){use->place, deeds[use->kind]};
    if (file->is_folder)
        return (mv_file_deed){use->place, use->kind == MV_READ ? "lists" : "changes the entries of"};
    return (mv_file_deed){use->place, use->kind == MV_READ ? "takes the size of" : "changes the size of"};
}

static void report(const arrival *news, const access *old) {
    uintptr_t low = MV_MAX(old->range.low, news->access->range.low);
    const char *detail = low > FIRST_BYTE ? mv_format("they first meet at byte %lu", low - FIRST_BYTE) : NULL;
    if (news->file->reports++ < MOST_REPORTS)
        mv_report_file_race(news->path, deed_of(news->file, old), deed_of(news->file, news->access), detail, NULL);
}

/* An access is outdated once whatever would race with it would also race with a later one. */
static bool hold_against(mv_interval *range, void *context) {
    arrival *news = context;
    access *old = (access *)range;
    const access *use = news->access;
    bool conflicts = conflict(old, use), races = conflicts && !mv_are_ordered(old->place, use->place);
    bool is_repeated = old->kind == use->kind && old->place->rank == use->place->rank &&
                       (old->kind != MV_TRUNCATION || !conflicts) && old->place->moment <= use->place->moment;
    if (races)
        report(news, old);
    else if (use->range.low <= range->low && range->high <= use->range.high && (is_repeated || use->kind == MV_WRITE))
        MV_PUSH(news->outdated, old);
    return false;
}

static void drop(history *file, access *old) {
    file->accesses = mv_intervals_remove(file->accesses, &old->range);
    file->latest = file->latest == old ? NULL : file->latest;
    mv_free(old);
}

static void add(history *file, const char *path, access use) {
    arrival news = {&use, file, path, {0}};
    mv_intervals_find(file->accesses, use.range.low, use.range.high, hold_against, &news);
    for (int i = 0; i < news.outdated.count; i++)
        drop(file, news.outdated.items[i]);
    mv_free(news.outdated.items);
    access *latest = file->latest;
    if (latest && latest->place == use.place && latest->kind == use.kind && latest->range.high == use.range.low) {
        use.range.low = latest->range.low;
        drop(file, latest);
    }
    use.range.serial = ++file->serial;
    access *kept = mv_copy(&use, sizeof use);
    file->accesses = mv_intervals_insert(file->accesses, &kept->range);
    file->latest = use.range.low == SUMMARY ? file->latest : kept;
}

static history *history_of(uint64_t key) {
    history *file = mv_map_get(&histories, key);
    if (!file)
        mv_map_put(&histories, key, file = MV_NEW(history));
    return file;
}

static access of_summary(const mv_file_place *place, bool changes) {
    return (access){{.low = SUMMARY, .high = FIRST_BYTE}, changes ? MV_APPEND : MV_READ, place};
}

void mv_use_contents(const mv_file_place *place, const mv_file_use *use) {
    history *file = history_of(mv_hash_word(use->id.device, use->id.inode));
    if (use->kind == MV_BIRTH) {
        while (file->accesses)
            drop(file, (access *)file->accesses);
        return;
    }
    mv_interval range = {.low = FIRST_BYTE + (uintptr_t)use->from, .high = FIRST_BYTE + (uintptr_t)use->to};
    if (use->kind != MV_READ_OF_SIZE)
        add(file, use->path, (access){range, use->kind, place});
    if (use->kind == MV_READ_OF_SIZE || use->kind == MV_APPEND || use->kind == MV_TRUNCATION || use->extends)
        add(file, use->path, of_summary(place, use->kind != MV_READ_OF_SIZE));
}

void mv_use_entries(const mv_file_place *place, const char *path, size_t length, bool changes) {
    history *folder = history_of(mv_hash_bytes(0, path, length));
    char *name = mv_format("%.*s", (int)length, path);
    folder->is_folder = true;
    add(folder, name, of_summary(place, changes));
    mv_free(name);
}
