#include "checker/files/content_races.h"

#include "base/hash.h"
#include "base/intervals.h"
#include "base/text.h"
#include "checker/files/consistency.h"
#include "checker/files/turns.h"

/* A file's size counts as a byte before its first, to which each change appends. */
enum { SUMMARY = 0, FIRST_BYTE = 1, MOST_REPORTS = 16 };
/* A comb is held against every other whose range it meets, which is not worth it for so few runs. */
enum { FEW_RUNS = 16 };

typedef struct access {
    mv_interval range;
    mv_file_use_kind kind;
    const mv_file_place *place;
    int64_t length, stride; /* of its runs; 0 if it has the whole range */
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

static bool only_reads(const access *use) {
    return use->kind < MV_WRITE;
}

static mv_comb comb_of(const access *use) {
    int64_t start = (int64_t)use->range.low, span = (int64_t)MV_MIN(use->range.high, (uintptr_t)INT64_MAX) - start;
    return use->stride ? (mv_comb){start, use->length, use->stride, (span - use->length) / use->stride + 1}
                       : (mv_comb){start, span, 0, 1};
}

/* Of two whose ranges meet. */
static int64_t first_of_both(const access *a, const access *b) {
    if (!a->stride && !b->stride)
        return (int64_t)MV_MAX(a->range.low, b->range.low);
    mv_comb first = comb_of(a), second = comb_of(b);
    return mv_combs_meet(&first, &second);
}

static bool covers(const access *use, const access *old) {
    if (!use->stride)
        return use->range.low <= old->range.low && old->range.high <= use->range.high;
    return use->range.low == old->range.low && use->range.high == old->range.high && use->stride == old->stride &&
           use->length == old->length;
}

static bool changes_nothing(const access *use) {
    return use->place->through && use->place->through->changes_nothing;
}

static bool is_known_twin(mv_interval *range, void *read) {
    const access *write = (access *)range, *use = read;
    return changes_nothing(write) && first_of_both(write, use) != MV_NO_BYTE &&
           !mv_flaw_between(write->place, true, use->place, false);
}

/* Where several ranks write the same bytes, it is enough for a read to follow one of them. */
static bool is_harmless(const arrival *news, const access *old, int64_t byte) {
    const access *use = news->access;
    return changes_nothing(use) ||
           (only_reads(use) && old->place->through &&
            mv_intervals_find(news->file->changes, (uintptr_t)byte, (uintptr_t)byte + 1, is_known_twin,
                              news->access)) ||
           (only_reads(use) && changes_nothing(old));
}

static void report(const arrival *news, const access *old, int64_t byte, const mv_file_flaw *flaw) {
    if (news->file->reports++ >= MOST_REPORTS)
        return;
    const char *detail = byte > FIRST_BYTE ? mv_format("they first meet at byte %ld", byte - FIRST_BYTE) : NULL;
    mv_report_file_race(news->path, deed_of(old), deed_of(news->access), detail, *flaw);
}

static bool is_outdated(const access *old, const access *use) {
    const mv_mpi_use *first = old->place->through, *second = use->place->through;
    if (first && !first->completed)
        return false;
    if (first && second && second->is_for_all && first->opening == second->opening)
        return old->kind == MV_TRUNCATION || covers(use, old);
    bool is_repeated = old->kind == use->kind && old->place->rank == use->place->rank &&
                       (old->kind != MV_TRUNCATION || !conflict(old, use)) && old->place->moment <= use->place->moment;
    return covers(use, old) && (is_repeated || use->kind == MV_WRITE) &&
           (!changes_nothing(use) || (is_repeated && changes_nothing(old)));
}

/* It is not known how much of what a Fortran unit has buffered the program takes. */
static bool may_have_been_read(const access *a, const access *b) {
    return MV_MIN(a->kind, b->kind) == MV_READ_AHEAD && MV_MAX(a->kind, b->kind) == MV_WRITE;
}

/* An access is outdated once whatever would race with it would also race with a later one. */
static bool hold_against(mv_interval *range, void *context) {
    arrival *news = context;
    access *old = (access *)range;
    const access *use = news->access;
    if (old->place == use->place && use->place->through) /* a view may overlap itself */
        return false;
    int64_t byte = first_of_both(old, use);
    const mv_file_flaw *flaw = byte != MV_NO_BYTE && conflict(old, use)
                                   ? mv_flaw_between(old->place, !only_reads(old), use->place, !only_reads(use))
                                   : NULL;
    if (byte != MV_NO_BYTE && may_have_been_read(old, use) && !mv_are_ordered(old->place, use->place))
        mv_want_turns(mv_turns_to_reverse(old->place->rank, use->place->rank));
    if (flaw && !is_harmless(news, old, byte))
        report(news, old, byte, flaw);
    else if (!flaw && byte != MV_NO_BYTE && is_outdated(old, use))
        MV_PUSH(news->outdated, old);
    return false;
}

/* One that is not blocking may be completed after a later one. */
static uint64_t key_of(const access *use) {
    const mv_mpi_use *through = use->place->through;
    uint64_t key =
        mv_hash_word(mv_hash_word(mv_pair_key(use->place->rank, use->kind), use->range.low), use->range.high);
    if (through)
        key = mv_hash_word(key, through->is_blocking ? through->is_atomic : (uintptr_t)through);
    return use->stride ? mv_hash_word(mv_hash_word(key, (uint64_t)use->stride), (uint64_t)use->length) : key;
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
    if (latest && latest->place == use.place && latest->kind == use.kind && latest->range.high == use.range.low &&
        !latest->stride && !use.stride) {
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
    return (access){{.low = SUMMARY, .high = FIRST_BYTE}, changes ? MV_APPEND : MV_READ, .place = place};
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
        add(file, use->path, (access){range, use->kind, .place = place});
    if (use->kind == MV_READ_OF_SIZE || use->kind == MV_APPEND || use->kind == MV_TRUNCATION || use->extends)
        add(file, use->path, of_summary(place, use->kind != MV_READ_OF_SIZE));
}

static void add_comb(history *file, const mv_file_place *place, const mv_file_use *use, mv_comb comb) {
    mv_interval range = {.low = FIRST_BYTE + (uintptr_t)comb.start, .high = FIRST_BYTE + (uintptr_t)mv_comb_end(&comb)};
    add(file, use->path, (access){range, use->kind, place, comb.stride ? comb.length : 0, comb.stride});
}

void mv_use_runs(const mv_file_place *place, const mv_file_use *use, const mv_runs *runs) {
    history *file = history_of(mv_hash_word(use->id.device, use->id.inode));
    mind_turns(file, place, use);
    for (const mv_comb *comb = runs->combs.items; comb < runs->combs.items + runs->combs.count; comb++) {
        if (comb->count > FEW_RUNS)
            add_comb(file, place, use, *comb);
        for (int64_t run = 0; comb->count <= FEW_RUNS && run < comb->count; run++)
            add_comb(file, place, use, (mv_comb){comb->start + run * comb->stride, comb->length, 0, 1});
    }
    if (use->extends)
        add(file, use->path, of_summary(place, true));
}
