#include "rma/atomics.h"

#include "mpi_model/annex.h"
#include "mpi_model/call.h"
#include "mpi_model/driver.h"
#include "mpi_model/packing.h"
#include "mpi_model/token.h"
#include "rma/protocol.h"

#include <string.h>

/* A member's latest operation in a queue, if that has fetched and changed nothing. The next change gives it the token,
 * so to repeat the operation is to poll for that token. */
typedef struct watch {
    uint64_t deed;
    mv_data data;
    char *found;
    bool is_void; /* something not atomic has changed the data, so the operation must be done afresh */
    mv_origin origin;
    mv_operation asking;
    mv_inbox *token;
    int changer, moment; /* the rank that has made the next change, or -1; and when */
} watch;

/* An operation that a later one might overtake. A queue keeps its latest that does not commute, and each rank's latest
 * of those that have commuted since. */
typedef struct mv_unsettled {
    const mv_access *access;
    int issued; /* a moment */
    int number, ticket;
    bool fetches;
} unsettled;

typedef struct mv_atomic_queue {
    void *lock;
    bool is_listed; /* among its part's watched ones */
    MV_ARRAY(unsettled) unsettled;
    watch *watches[];
} queue;

static bool could_miss(const watch *latest) {
    return !latest->is_void && (latest->changer < 0 ||
                                (latest->changer != mv_self->id && !mv_the_driver.ordering->is_past(latest->moment)));
}

/* Whether the poll misses. Even a wait that cannot miss is made, because the driver may have answered it as one poll of
 * a cycle. */
static bool repeats(watch *latest) {
    bool may_miss = could_miss(latest);
    return !mv_await(&(mv_wait){
               .rule = MV_ONE, .may_miss = may_miss, .count = 1, .operations = (mv_operation *[]){&latest->asking}}) &&
           may_miss;
}

static void tell(watch *watcher) {
    watcher->changer = mv_self->id;
    watcher->moment = mv_the_driver.ordering->moment();
    mv_token_give(watcher->token);
}

static void compare_with_memory(void *argument) {
    watch *watcher = argument;
    size_t bytes = (size_t)mv_data_bytes(&watcher->data);
    char *now = mv_alloc(bytes);
    mv_pack(&watcher->data, now);
    watcher->is_void = memcmp(now, watcher->found, bytes) != 0;
    mv_free(now);
}

/* Tells the watchers whose data has changed. False if none is left waiting. */
static bool look_for_stores(const mv_window *window, int target, const queue *watched) {
    bool is_watched = false;
    for (int member = 0; member < mv_window_size(window); member++) {
        watch *each = watched->watches[member];
        if (!each || each->changer >= 0)
            continue;
        mv_the_driver.visit(mv_window_rank(window, target), compare_with_memory, each);
        if (each->is_void)
            tell(each);
        is_watched |= !each->is_void;
    }
    return is_watched;
}

bool mv_atomic_must_follow(const mv_atomic_turn *turn, bool earlier_fetches, bool earlier_writes) {
    const mv_annex *annex = mv_annex_find(mv_self, turn->window->object.handle);
    const char *kept = mv_info_get(annex ? annex->hints : NULL, "accumulate_ordering");
    return !kept || (turn->fetches && earlier_fetches && strstr(kept, "rar")) ||
           (turn->fetches && earlier_writes && strstr(kept, "raw")) ||
           (turn->writes && earlier_fetches && strstr(kept, "war")) ||
           (turn->writes && earlier_writes && strstr(kept, "waw"));
}

static bool must_stay_behind(const mv_atomic_turn *turn, const unsettled *other) {
    return other->access->rank == mv_self->id && other->number < turn->number &&
           mv_atomic_must_follow(turn, other->fetches, other->access->writes);
}

/* Operations are explored in every order in which they can be issued. One that is known to have been issued, and not
 * to be complete, could still take effect after this one; and if this one is late, it could have come first. */
static void look_for_overtaking(const mv_atomic_turn *turn) {
    const unsettled *all = turn->queue->unsettled.items;
    for (const unsettled *each = all; each < all + turn->queue->unsettled.count; each++) {
        if (turn->commutes && each->access->commutes_as == turn->atomicity.op)
            continue;
        if (turn->delay && !must_stay_behind(turn, each) && mv_the_driver.ordering->is_past(each->issued))
            mv_the_driver.ordering->too_late(turn->delay, each->issued);
        if (each->access->rank == mv_self->id
                ? !each->access->is_complete && !mv_atomic_must_follow(turn, each->fetches, each->access->writes)
                : mv_the_driver.ordering->is_past(each->issued) && !mv_access_is_past(each->access))
            mv_the_driver.ordering->overtaken(each->ticket);
    }
}

static void note_unsettled(const mv_atomic_turn *turn, const mv_access *access) {
    queue *line = turn->queue;
    int kept = 0;
    for (int i = 0; turn->commutes && i < line->unsettled.count; i++)
        if (line->unsettled.items[i].access->rank != mv_self->id || !line->unsettled.items[i].access->commutes_as)
            line->unsettled.items[kept++] = line->unsettled.items[i];
    line->unsettled.count = kept;
    if (!access)
        return;
    unsettled noted = {access, mv_the_driver.ordering->moment(), turn->number, turn->ticket, turn->fetches};
    MV_PUSH(line->unsettled, noted);
    while (mv_self->atomics.count > 0 && mv_self->atomics.items[mv_self->atomics.count - 1].access->is_complete)
        mv_self->atomics.count--;
    MV_PUSH(mv_self->atomics, noted);
}

void mv_atomic_find_queue(mv_atomic_turn *turn) {
    MPI_Aint low, high;
    mv_data_span(&turn->data, &low, &high);
    uintptr_t address = (uintptr_t)mv_offset(turn->data.address, low);
    mv_map *queues = &mv_window_part(turn->window, turn->target)->queues;
    turn->queue = mv_map_get(queues, address);
    if (!turn->queue) {
        turn->queue = mv_alloc_zeroed(offsetof(queue, watches[mv_window_size(turn->window)]));
        mv_map_put(queues, address, turn->queue);
    }
}

bool mv_atomic_may_repeat(const mv_atomic_turn *turn) {
    const watch *latest = turn->queue->watches[turn->window->comm->rank];
    return !turn->delay && latest && latest->deed == turn->deed;
}

const char *mv_atomic_begin(mv_atomic_turn *turn) {
    look_for_stores(turn->window, turn->target, turn->queue);
    watch *latest = turn->queue->watches[turn->window->comm->rank];
    mv_the_driver.ordering->may_peek(turn, mv_atomic_may_repeat(turn) && could_miss(latest));
    if (!turn->has_peeked)
        look_for_overtaking(turn);
    if (turn->is_peek)
        return NULL;
    mv_self->is_taking_turn = true;
    bool has_missed = mv_atomic_may_repeat(turn) && repeats(latest);
    if (!has_missed)
        mv_the_driver.rma->lock(&turn->queue->lock, turn->window, turn->target, !turn->commutes);
    mv_self->is_taking_turn = false;
    if (has_missed)
        return latest->found;
    look_for_stores(turn->window, turn->target, turn->queue);
    return NULL;
}

void mv_atomic_end(const mv_atomic_turn *turn, mv_access *access, bool has_changed, const char *found) {
    const mv_comm *comm = turn->window->comm;
    access->atomicity.has_effect = true;
    access->atomicity.effective = mv_the_driver.ordering->moment();
    note_unsettled(turn, access);
    for (int member = 0; has_changed && member < mv_window_size(turn->window); member++)
        if (turn->queue->watches[member] && turn->queue->watches[member]->changer < 0)
            tell(turn->queue->watches[member]);
    if (!has_changed && found) {
        watch *begun = turn->queue->watches[comm->rank] = MV_NEW(watch);
        *begun = (watch){turn->deed,
                         turn->data,
                         mv_copy(found, (size_t)mv_data_bytes(&turn->data)),
                         .origin = mv_self->call->origin,
                         .token = mv_token_new(comm, false),
                         .changer = -1};
        mv_object_retain(&begun->data.type->object);
        begun->asking = (mv_operation){
            .rank = mv_self, .origin = &begun->origin, .blocking = true, .purpose = "for a change that no rank makes"};
        mv_token_ask(begun->token, comm, &begun->asking);
        if (!turn->queue->is_listed)
            MV_PUSH(mv_window_part(turn->window, turn->target)->watched, turn->queue);
        turn->queue->is_listed = true;
    }
    mv_the_driver.rma->unlock(turn->queue->lock, turn->window, turn->target, !turn->commutes);
}

/* A miss takes no token, so the rank that makes the next change does not learn what this one has issued before. */
mv_access *mv_atomic_end_repeat(const mv_atomic_turn *turn) {
    mv_access *access =
        mv_copy(&(mv_access){.rank = mv_self->id, .writes = turn->writes, .queue = turn->queue}, sizeof *access);
    for (const unsettled *each = mv_self->atomics.items; each < mv_self->atomics.items + mv_self->atomics.count; each++)
        if (!each->access->is_complete && each->access->queue != turn->queue)
            mv_the_driver.ordering->overtaken(each->ticket);
    note_unsettled(turn, access);
    return access;
}

void mv_atomics_note_writes(const mv_window *window, int target) {
    mv_part_of_window *part = mv_window_part(window, target);
    int kept = 0;
    for (int i = 0; i < part->watched.count; i++) {
        queue *each = part->watched.items[i];
        each->is_listed = look_for_stores(window, target, each);
        if (each->is_listed)
            part->watched.items[kept++] = each;
    }
    part->watched.count = kept;
}

void mv_atomics_forget(const mv_window *window, mv_region memory) {
    const mv_map *queues = &mv_window_part(window, window->comm->rank)->queues;
    for (const mv_map_slot *slot = queues->slots; slot < queues->slots + queues->capacity; slot++) {
        const queue *gone = slot->key - (uintptr_t)memory.base < (uintptr_t)memory.size ? slot->value : NULL;
        for (int member = 0; gone && member < mv_window_size(window); member++) {
            watch *each = gone->watches[member];
            if (each && each->changer < 0)
                tell(each);
            if (each)
                each->is_void = true;
        }
    }
}
