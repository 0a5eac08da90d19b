/* The protocol of a driver that keeps time. */
#include "rma/flights.h"
#include "rma/protocol.h"

typedef struct queued_lock {
    int holders; /* -1 for one that excludes */
    mv_list queue;
} queued_lock;

typedef struct petition {
    mv_operation operation;
    queued_lock *lock;
    bool excludes;
    mv_flight *flight;
    mv_link in_queue;
} petition;

static void serve_queue(queued_lock *lock) {
    while (lock->queue.first) {
        petition *next = MV_CONTAINER(lock->queue.first, petition, in_queue);
        if (next->excludes ? lock->holders != 0 : lock->holders < 0)
            return;
        lock->holders += next->excludes ? -1 : 1;
        mv_list_remove(&lock->queue, &next->in_queue);
        mv_fly_back(next->flight, &next->operation);
    }
}

static void petition_landed(mv_flight *flight) {
    petition *asking = flight->cargo;
    asking->flight = flight;
    mv_list_append(&asking->lock->queue, &asking->in_queue);
    serve_queue(asking->lock);
}

static void release_landed(mv_flight *flight) {
    queued_lock *lock = flight->cargo;
    lock->holders = MV_MAX(lock->holders - 1, 0);
    mv_flight_end(flight);
    serve_queue(lock);
}

static void lock(void **state, const mv_window *window, int target, bool excludes) {
    if (!*state)
        *state = MV_NEW(queued_lock);
    petition asking = {mv_lock_request(), *state, .excludes = excludes};
    mv_fly(window, target, 0, 0, petition_landed, &asking);
    mv_await_one(&asking.operation);
}

static void unlock(void *state, const mv_window *window, int target, bool excludes) {
    (void)excludes;
    mv_fly(window, target, 0, 0, release_landed, state);
}

static void operation_landed(mv_flight *flight) {
    mv_fly_back(flight, flight->cargo);
}

static void carry(mv_operation *operation, const mv_window *window, int target, MPI_Count out, MPI_Count back) {
    operation->holds = 1;
    mv_fly(window, target, out, back, operation_landed, operation);
}

/* A poll that always misses. */
static void watch_memory(void) {
    mv_operation change = {
        .kind = MV_LOCAL, .rank = mv_self, .holds = 1, .blocking = true, .purpose = "for a change that no rank makes"};
    mv_await(&(mv_wait){.rule = MV_ONE, .may_miss = true, .count = 1, .operations = (mv_operation *[]){&change}});
}

const mv_rma_protocol mv_rma_by_messages = {
    lock, unlock, carry, watch_memory, .flushes_to_wait = 1024, .locks_lazily = true};
