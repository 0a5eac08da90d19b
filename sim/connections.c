/* Ranks in step send over the same distance, one after the other. So this table gives them neighbouring buckets, where
 * an mv_map would miss the cache for each. */
#include "sim/connections.h"

#include "base/alloc.h"
#include "base/hash.h"

enum { ALWAYS_KEPT = 16 }; /* a small job would make the same few again and again */

static struct {
    mv_connection **buckets;
    uint32_t capacity, count;
} table;

static mv_connection **bucket_of(int sender, int receiver) {
    uint32_t start = (uint32_t)mv_hash_word(0, (uint32_t)(receiver - sender));
    return &table.buckets[(start + (uint32_t)sender) & (table.capacity - 1)];
}

static void insert(mv_connection *added) {
    mv_connection **bucket = bucket_of(added->sender, added->receiver);
    added->next = *bucket;
    *bucket = added;
}

static void enlarge(void) {
    mv_connection **old = table.buckets;
    uint32_t old_capacity = table.capacity;
    table.capacity = old_capacity ? 4 * old_capacity : 256;
    table.buckets = MV_NEW_ARRAY(mv_connection *, table.capacity);
    for (uint32_t i = 0; i < old_capacity; i++) {
        for (mv_connection *each = old[i], *next; each; each = next) {
            next = each->next;
            insert(each);
        }
    }
    mv_free((void *)old);
}

mv_connection *mv_connection_between(int sender, int receiver) {
    if (2 * table.count >= table.capacity)
        enlarge();
    for (mv_connection *each = *bucket_of(sender, receiver); each; each = each->next)
        if (each->sender == sender && each->receiver == receiver)
            return each;
    mv_connection *made = mv_alloc(sizeof *made);
    *made = (mv_connection){.sender = sender, .receiver = receiver};
    insert(made);
    table.count++;
    return made;
}

void mv_connection_close(mv_connection *closed) {
    if (table.count <= ALWAYS_KEPT)
        return;
    mv_connection **place = bucket_of(closed->sender, closed->receiver);
    while (*place != closed)
        place = &(*place)->next;
    *place = closed->next;
    table.count--;
    mv_free(closed);
}

void mv_each_connection(void (*visit)(mv_connection *each, void *context), void *context) {
    for (uint32_t i = 0; i < table.capacity; i++)
        for (mv_connection *each = table.buckets[i]; each; each = each->next)
            visit(each, context);
}
