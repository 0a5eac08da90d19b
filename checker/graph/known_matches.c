/* A rank's past only grows, so it is marked as it does, and only while the rank has a match to follow. The event that
 * resolves an operation has the operation's posting among its causes, which is how the marking finds it. */
#include "checker/graph/known_matches.h"

#include "checker/graph/hubs.h"
#include "checker/graph/records.h"
#include "checker/settings.h"

enum { RANKS_FOR_HUBS = 8 };

typedef struct followed {
    const mv_op_record *op;
    void *cargo;
} followed;

/* A bit for each of 64 events. */
typedef struct marks {
    uint64_t past, postings;
} marks;

typedef struct follower {
    mv_map by_posting;
    int floor;
    int hub, looked_at;    /* the latest hub in its past, whose own needs no marks; and its event when that was found */
    MV_ARRAY(marks) marks; /* of the events from `floor` on */
    MV_ARRAY(void *) known;
} follower;

static follower *followers; /* NULL until a rank needs one */

void mv_known_matches_begin(void) {
    followers = NULL;
    mv_hubs_begin();
}

static marks *marks_of(const follower *self, int event) {
    return &self->marks.items[(unsigned)(event - self->floor) / 64];
}

static uint64_t bit_of(const follower *self, int event) {
    return (uint64_t)1 << (unsigned)(event - self->floor) % 64;
}

static void learn(follower *self, followed *found) {
    MV_PUSH(self->known, found->cargo);
    mv_map_remove(&self->by_posting, (uint64_t)found->op->posted);
    mv_free(found);
}

static void notice(follower *self, int event, int cause) {
    followed *found = mv_map_get(&self->by_posting, (uint64_t)cause);
    if (found && found->op->resolved == event)
        learn(self, found);
}

static void look_for_hub(follower *self, int present) {
    int hub = present == self->looked_at ? 0 : mv_hub_before(present);
    self->looked_at = present;
    if (hub <= self->hub)
        return;
    self->hub = hub;
    MV_ARRAY(followed *) passed = {0};
    for (uint32_t i = 0; self->by_posting.count > 0 && i < self->by_posting.capacity; i++) {
        followed *each = self->by_posting.slots[i].value;
        if (each && each->op->resolved != MV_NEVER && mv_hub_follows(hub, each->op->resolved))
            MV_PUSH(passed, each);
    }
    for (int i = 0; i < passed.count; i++)
        learn(self, passed.items[i]);
    mv_free(passed.items);
}

static bool is_past(const follower *self, int event) {
    return marks_of(self, event)->past & bit_of(self, event) || (self->hub > 0 && mv_hub_follows(self->hub, event));
}

static void reach(follower *self, int event) {
    if (is_past(self, event))
        return;
    marks_of(self, event)->past |= bit_of(self, event);
    MV_PUSH(mv_events.to_visit, event);
}

static void mark_past(follower *self) {
    while (self->floor + 64 * (long)self->marks.count < mv_events.events.count)
        MV_PUSH(self->marks, (marks){0});
    long walked = 0;
    if (mv_world.setup.size >= RANKS_FOR_HUBS)
        look_for_hub(self, mv_run.threads[mv_self->id].last);
    reach(self, mv_run.threads[mv_self->id].last);
    for (; mv_events.to_visit.count > 0; walked++) {
        int event = mv_events.to_visit.items[--mv_events.to_visit.count];
        const int *cause = mv_causes_of(event), *end = cause + mv_events.events.items[event].cause_count;
        for (cause -= mv_events.events.items[event].follows_other_thread; cause < end; cause++) {
            if (*cause < self->floor)
                continue;
            if (marks_of(self, *cause)->postings & bit_of(self, *cause))
                notice(self, event, *cause);
            reach(self, *cause);
        }
    }
    mv_hubs_earn(walked);
}

static void mark_posting(follower *self, int posted) {
    marks_of(self, posted)->postings |= bit_of(self, posted);
}

/* Twice as far back as is needed, or freeing many requests in reverse would start over each time. */
static void lower_floor(follower *self, int posted) {
    const mv_map *all = &self->by_posting;
    self->floor = MV_MAX(posted - (all->count == 0 ? 0 : mv_events.events.count - posted), 0);
    self->marks.count = 0;
    mark_past(self);
    for (uint32_t i = 0; all->count > 0 && i < all->capacity; i++)
        if (all->slots[i].value)
            mark_posting(self, (int)all->slots[i].key);
}

bool mv_follow_match(const mv_operation *operation, void *cargo) {
    mv_op_record *op = operation->note;
    if (!op || op->cancelled || (op->kind == MV_SENDING && mv_settings.buffering == MV_BUFFER_INFINITE))
        return false;
    op->mentions++;
    if (!followers)
        followers = MV_PER_RANK(follower);
    follower *self = &followers[mv_self->id];
    if (self->by_posting.count == 0 || op->posted < self->floor)
        lower_floor(self, op->posted);
    mark_past(self);
    if (op->resolved != MV_NEVER && (op->resolved < op->posted || is_past(self, op->resolved)))
        return false;
    mv_map_put(&self->by_posting, (uint64_t)op->posted, mv_copy(&(followed){op, cargo}, sizeof(followed)));
    mark_posting(self, op->posted);
    return true;
}

void *mv_next_known_match(void) {
    follower *self = &followers[mv_self->id];
    if (self->by_posting.count > 0)
        mark_past(self);
    return self->known.count > 0 ? self->known.items[--self->known.count] : NULL;
}
