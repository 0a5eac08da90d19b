#include "sim/file_locks.h"

#include "runtime/file_locks.h"
#include "sim/work.h"

/* So that a rank which tries again and again lets the holder go on. */
#define SECONDS_OF_A_FAILURE 1e-6

typedef struct waiter {
    const mv_file_lock *lock;
    mv_operation operation;
    mv_link in_queue;
} waiter;

static mv_list queue;

static void wake_next(void) {
    MV_LIST_EACH (link, &queue) {
        waiter *next = MV_CONTAINER(link, waiter, in_queue);
        if (!next->operation.rank->dead && !mv_conflicting_lock(next->lock)) {
            if (next->operation.holds > 0)
                mv_operation_release(&next->operation);
            return;
        }
    }
}

static void wait_for(const mv_file_lock *lock) {
    waiter self = {.lock = lock};
    mv_call call;
    mv_enter_lock_call(&call, lock);
    mv_list_append(&queue, &self.in_queue);
    while (mv_conflicting_lock(lock)) {
        self.operation = mv_wait_for_lock();
        mv_await_one(&self.operation);
        if (mv_conflicting_lock(lock)) /* another has been faster, and may not be in the way of the next */
            wake_next();
    }
    mv_list_remove(&queue, &self.in_queue);
    mv_leave_lock_call(&call);
    wake_next();
}

static void *take(const mv_file_lock *lock, bool waits) {
    if (!mv_conflicting_lock(lock))
        return &queue;
    if (waits)
        wait_for(lock);
    else
        mv_work_sleep(SECONDS_OF_A_FAILURE);
    return waits ? &queue : NULL;
}

static void give(void *grant, bool is_last) {
    (void)grant, (void)is_last;
    wake_next();
}

const mv_lock_arbiter mv_lock_queue = {take, give, NULL};
