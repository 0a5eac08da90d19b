#include "checker/files/name_races.h"

#include "base/hash.h"
#include "base/text.h"
#include "checker/files/listing_races.h"
#include "checker/files/turns.h"

#include <string.h>

enum { MOST_REPORTS = 16 };

typedef struct name_use {
    const mv_file_place *place;
    mv_file_use_kind kind;
} name_use;

typedef struct span {
    mv_map uses;    /* the latest place of each rank and kind */
    mv_map causes;  /* by rank, the first place that has begun the span, or would have */
    name_use start; /* its place is NULL for the span that the execution starts in */
} span;

typedef struct history {
    bool exists, is_doubted;
    span now, before;
    int reports;
} history;

/* A use of the first `length` bytes of a path. */
typedef struct arrival {
    name_use use;
    const char *path;
    size_t length;
    bool is_folder;
    history *name;
} arrival;

static mv_map histories;

void mv_name_races_begin(void) {
    histories = (mv_map){0};
}

static mv_file_deed deed_of(name_use use) {
    static const char *const deeds[] = {[MV_PROBE_OF_NAME] = "looks for",
                                        [MV_LOOKUP] = "uses",
                                        [MV_CREATION] = "creates",
                                        [MV_REMOVAL] = "removes",
                                        [MV_REPLACEMENT] = "renames a file to"};
    return (mv_file_deed){use.place, deeds[use.kind]};
}

static void report(const arrival *news, name_use old) {
    if (news->name->reports++ < MOST_REPORTS)
        mv_report_file_race(mv_format("%.*s", (int)news->length, news->path), deed_of(old), deed_of(news->use), NULL,
                            (mv_file_flaw){MV_NO_ORDER, "put a message, a barrier or a lock between the two"});
}

static void require_order_after(const arrival *news, const span *earlier) {
    bool forgives_probes = news->is_folder && news->use.kind == MV_CREATION;
    for (const mv_map_slot *slot = earlier->uses.slots; slot < earlier->uses.slots + earlier->uses.capacity; slot++) {
        name_use old = {slot->value, (mv_file_use_kind)(uint32_t)slot->key};
        if (old.place && !(forgives_probes && old.kind == MV_PROBE_OF_NAME) &&
            !mv_are_ordered(old.place, news->use.place))
            report(news, old);
    }
}

static bool follows_a_cause(const span *now, const mv_file_place *place) {
    if (!now->start.place || mv_map_get(&now->causes, (uint64_t)place->rank))
        return true;
    for (const mv_map_slot *slot = now->causes.slots; slot < now->causes.slots + now->causes.capacity; slot++)
        if (slot->value && mv_are_ordered(slot->value, place))
            return true;
    return false;
}

static void add_cause(span *now, const mv_file_place *place) {
    if (!mv_map_get(&now->causes, (uint64_t)place->rank))
        mv_map_put(&now->causes, (uint64_t)place->rank, (void *)place);
}

static void begin_span(const arrival *news) {
    history *name = news->name;
    require_order_after(news, &name->now);
    mv_change_entry(news->use.place, news->path, news->length);
    mv_map_clear(&name->before.uses);
    mv_map_clear(&name->before.causes);
    name->before = name->now;
    name->now = (span){.start = news->use};
    name->exists = news->use.kind != MV_REMOVAL;
}

/* If the name is not as it was left, a folder above it has been renamed. */
static history *history_of(const arrival *news, bool exists) {
    uint64_t key = mv_hash_bytes(0, news->path, news->length);
    history *name = mv_map_get(&histories, key);
    if (!name || name->exists != exists)
        mv_map_put(&histories, key, name = mv_copy(&(history){.exists = exists}, sizeof *name));
    return name;
}

static void add(arrival news, bool existed) {
    mv_file_use_kind kind = news.use.kind;
    span *now = &(news.name = history_of(&news, existed))->now;
    bool sets = kind == MV_CREATION || kind == MV_REMOVAL || kind == MV_REPLACEMENT;
    if (kind == MV_REPLACEMENT || (sets && existed == (kind == MV_REMOVAL)))
        begin_span(&news);
    else if (sets && now->start.kind != MV_REPLACEMENT)
        require_order_after(&news, &news.name->before);
    else if ((kind != MV_PROBE_OF_NAME || !news.is_folder) && !follows_a_cause(now, news.use.place))
        report(&news, now->start);
    bool shows_loser = kind == MV_REMOVAL || (kind == MV_CREATION && news.is_folder);
    if (shows_loser && now->start.kind == kind && now->start.place && !mv_are_ordered(now->start.place, news.use.place))
        mv_want_turns(mv_turns_to_reverse(now->start.place->rank, news.use.place->rank));
    if (sets || (news.is_folder && kind == MV_PROBE_OF_NAME))
        add_cause(now, news.use.place);
    mv_map_put(&now->uses, mv_pair_key(news.use.place->rank, kind), (void *)news.use.place);
}

bool mv_doubt_folder(const mv_file_place *place, const char *path) {
    history *name = mv_map_get(&histories, mv_hash_bytes(0, path, strlen(path)));
    if (!name || !name->exists || name->is_doubted || name->now.start.kind != MV_CREATION ||
        follows_a_cause(&name->now, place))
        return false;
    return name->is_doubted = true;
}

void mv_use_name(const mv_file_place *place, const mv_file_use *use) {
    name_use on_way = {place, use->kind == MV_PROBE_OF_NAME ? MV_PROBE_OF_NAME : MV_LOOKUP};
    size_t length = strlen(use->path);
    if (use->kind == MV_LISTING) {
        mv_list_entries(place, use->path, use->pattern);
        return;
    }
    for (const char *slash = use->path; (slash = strchr(slash + 1, '/'));)
        add((arrival){on_way, use->path, (size_t)(slash - use->path), .is_folder = true}, true);
    add((arrival){{place, use->kind}, use->path, length, .is_folder = use->is_folder}, use->existed);
}
