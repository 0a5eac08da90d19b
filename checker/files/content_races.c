#include "checker/files/content_races.h"

#include "base/hash.h"
#include "base/intervals.h"
#include "base/text.h"
#include "checker/files/turns.h"

/* A file's size counts as a byte before its first, to which each change appends. */
enum { SUMMARY = 0, FIRST_BYTE = 1, MOST_REPORTS = 16 };

typedef struct access {
    mv_interval range;
    mv_file_use_kind kind;
    const mv_file_place *place;
} access;

typedef struct history {
    mv_interval *reads, *changes;
    mv_map reads_by_key; /* a read that a rank repeats only moves on */
    access *latest;
    uint64_t serial;
    int reports;
    const mv_file_place *first_use, *latest_append;
    mv_turns shuffled; /* which would put its appends in another order */
    bool has_several_users, may_change_unseen;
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

static mv_file_deed deed_of(const access *use) {
    static const char *const deeds[] = {[MV_READ] = "reads",
                                        [MV_READ_AHEAD] = "reads",
                                        [MV_WRITE] = "writes",
                                        [MV_APPEND] = "appends to",
                                        [MV_TRUNCATION] = "truncates"};
    if (use->range.low != SUMMARY)
        return (mv_file_deed){use->place, deeds[use->kind]};
    return (mv_file_deed){use->place, use->kind == MV_READ ? "takes the size of" : "changes the size of"};
}

static void report(const arrival *news, const access *old) {
    uintptr_t low = MV_MAX(old->range.low, news->access->range.low);
    const char *detail = low > FIRST_BYTE ? mv_format("they first meet at byte %lu", low - FIRST_BYTE) : NULL;
    if (news->file->reports++ < MOST_REPORTS)
        mv_report_file_race(news->path, deed_of(old), deed_of(news->access), detail, NULL);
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

static bool only_reads(const access *use) {
    return use->kind < MV_WRITE;
}

static uint64_t key_of(const access *use) {
    return mv_hash_word(mv_hash_word(mv_pair_key(use->place->rank, use->kind), use->range.low), use->range.high);
}

static void drop(history *file, access *old) {
    mv_interval **set = only_reads(old) ? &file->reads : &file->changes;
    *set = mv_intervals_remove(*set, &old->range);
    if (only_reads(old))
        mv_map_remove(&file->reads_by_key, key_of(old));
    file->latest = file->latest == old ? NULL : file->latest;
    mv_free(old);
}

static void keep(history *file, access use) {
    mv_interval **set = only_reads(&use) ? &file->reads : &file->changes;
    access *kept = only_reads(&use) ? mv_map_get(&file->reads_by_key, key_of(&use)) : NULL;
    if (kept) {
        kept->place = kept->place->moment <= use.place->moment ? use.place : kept->place;
    } else {
        use.range.serial = ++file->serial;
        kept = mv_copy(&use, sizeof use);
        *set = mv_intervals_insert(*set, &kept->range);
        if (only_reads(kept))
            mv_map_put(&file->reads_by_key, key_of(kept), kept);
    }
    file->latest = use.range.low == SUMMARY ? file->latest : kept;
}

static void add(history *file, const char *path, access use) {
    arrival news = {&use, file, path, {0}};
    mv_intervals_find(file->changes, use.range.low, use.range.high, hold_against, &news);
    if (!only_reads(&use))
        mv_intervals_find(file->reads, use.range.low, use.range.high, hold_against, &news);
    for (int i = 0; i < news.outdated.count; i++)
        drop(file, news.outdated.items[i]);
    mv_free(news.outdated.items);
    access *latest = file->latest;
    if (latest && latest->place == use.place && latest->kind == use.kind && latest->range.high == use.range.low) {
        use.range.low = latest->range.low;
        drop(file, latest);
    }
    keep(file, use);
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

/* What is no race, but lets the program see who has come first. */
static void mind_turns(history *file, const mv_file_place *place, const mv_file_use *use) {
    const mv_file_place *before = file->latest_append;
    if (use->kind == MV_APPEND && before && !mv_are_ordered(before, place))
        file->shuffled |= mv_turns_to_reverse(before->rank, place->rank);
    file->latest_append = use->kind == MV_APPEND ? place : before;
    if (use->kind == MV_READ || use->kind == MV_READ_AHEAD)
        mv_want_turns(file->shuffled);
    file->first_use = file->first_use ? file->first_use : place;
    file->has_several_users |= place->rank != file->first_use->rank;
    file->may_change_unseen |= use->may_store;
    if (file->has_several_users && file->may_change_unseen)
        mv_want_turns(MV_UPWARDS | MV_DOWNWARDS);
}

void mv_use_contents(const mv_file_place *place, const mv_file_use *use) {
    history *file = history_of(mv_hash_word(use->id.device, use->id.inode));
    if (use->kind == MV_BIRTH) {
        while (file->reads || file->changes)
            drop(file, (access *)(file->reads ? file->reads : file->changes));
        *file = (history){.reads_by_key = file->reads_by_key, .serial = file->serial, .reports = file->reports};
        return;
    }
    mind_turns(file, place, use);
    if (use->may_store && use->from == use->to)
        return;
    mv_interval range = {.low = FIRST_BYTE + (uintptr_t)use->from, .high = FIRST_BYTE + (uintptr_t)use->to};
    if (use->kind != MV_READ_OF_SIZE)
        add(file, use->path, (access){range, use->kind, place});
    if (use->kind == MV_READ_OF_SIZE || use->kind == MV_APPEND || use->kind == MV_TRUNCATION || use->extends)
        add(file, use->path, of_summary(place, use->kind != MV_READ_OF_SIZE));
}
