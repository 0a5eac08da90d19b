/* A rank's past only grows, so it is marked as it does, and only while the rank has a match to follow. The event that
 * resolves an operation has the operation's posting among its causes, which is how the marking finds it. */
#include "checker/graph/known_matches.h"

#include "checker/graph/records.h"
#include "checker/settings.h"

typedef struct followed {
    const mv_op_record *op;
    void *cargo;
} followed;

typedef struct follower {
    mv_map by_posting;
    int count;
    int floor;
    MV_ARRAY(uint64_t) past; /* a bit for each event from `floor` on */
    MV_ARRAY(void *) known;
} follower;

static follower *followers; /* NULL until a rank needs one */

void mv_known_matches_begin(void) {
    followers = NULL;
}

static uint64_t *word_of(follower *self, int event) {
    while (self->past.count <= (event - self->floor) / 64)
        MV_PUSH(self->past, 0);
    return &self->past.items[(event - self->floor) / 64];
}

static uint64_t bit_of(const follower *self, int event) {
    return (uint64_t)1 << (event - self->floor) % 64;
}

static void notice(follower *self, int event, int cause) {
    followed *found = mv_map_get(&self->by_posting, (uint64_t)cause);
    if (!found || found->op->resolved != event)
        return;
    MV_PUSH(self->known, found->cargo);
    mv_map_remove(&self->by_posting, (uint64_t)cause);
    mv_free(found);
    self->count--;
}

static void mark_past(follower *self) {
    MV_PUSH(mv_events.to_visit, mv_run.threads[mv_self->id].last);
    while (mv_events.to_visit.count > 0) {
        int event = mv_events.to_visit.items[--mv_events.to_visit.count];
        if (event < self->floor || *word_of(self, event) & bit_of(self, event))
            continue;
        *word_of(self, event) |= bit_of(self, event);
        for (int i = 0; i < mv_events.events.items[event].cause_count; i++) {
            notice(self, event, mv_causes_of(event)[i]);
            MV_PUSH(mv_events.to_visit, mv_causes_of(event)[i]);
        }
    }
}

bool mv_follow_match(const mv_operation *operation, void *cargo) {
    const mv_op_record *op = operation->note;
    if (!op || op->cancelled || (op->kind == MV_SENDING && mv_settings.buffering == MV_BUFFER_INFINITE))
        return false;
    if (!followers)
        followers = MV_NEW_ARRAY(follower, mv_world.setup.size);
    follower *self = &followers[mv_self->id];
    if (self->count == 0 || op->posted < self->floor) {
        /* Twice as far back as is needed, or freeing many requests in reverse would start over each time. */
        int distance = self->count == 0 ? 0 : mv_events.events.count - op->posted;
        self->floor = MV_MAX(op->posted - distance, 0);
        self->past.count = 0;
    }
    mark_past(self);
    if (op->resolved != MV_NEVER &&
        (op->resolved < op->posted || *word_of(self, op->resolved) & bit_of(self, op->resolved)))
        return false;
    mv_map_put(&self->by_posting, (uint64_t)op->posted, mv_copy(&(followed){op, cargo}, sizeof(followed)));
    self->count++;
    return true;
}

void *mv_next_known_match(void) {
    follower *self = &followers[mv_self->id];
    if (self->count > 0)
        mark_past(self);
    return self->known.count > 0 ? self->known.items[--self->known.count] : NULL;
}
