#include "host/threads/syncs.h"

#include "host/scripts/python_frames.h"
#include "host/stepping/stepper.h"
#include "host/timers.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static bool is_in_library(const void *address, const char *prefix) {
    const mv_image *image = mv_image_at(address);
    const char *slash = image ? strrchr(image->path, '/') : NULL;
    return slash && strncmp(slash + 1, prefix, strlen(prefix)) == 0;
}

bool mv_is_in_openmp_runtime(const void *address) {
    return is_in_library(address, "libgomp") || is_in_library(address, "libomp") || is_in_library(address, "libiomp");
}

bool mv_is_in_cxx_runtime(const void *address) {
    return is_in_library(address, "libstdc++") || is_in_library(address, "libc++");
}

static bool is_internal(const void *address, const void *caller) {
    const mv_image *image = mv_image_at(address);
    return (image && !image->own) || mv_is_in_cxx_runtime(address) || is_in_library(caller, "libgfortran") ||
           mv_is_in_openmp_runtime(caller);
}

mv_sync *mv_sync_at(const volatile void *address, const void *caller) {
    mv_sync *sync = mv_map_get(&mv_running->threads->syncs, (uintptr_t)address);
    if (!sync) {
        sync = mv_copy(&(mv_sync){.address = (void *)address}, sizeof *sync);
        sync->is_of_interpreter = mv_python && mv_image_at(caller) == mv_python;
        sync->is_internal =
            is_internal(sync->address, caller) || (mv_python && mv_image_at(sync->address) == mv_python);
        mv_map_put(&mv_running->threads->syncs, (uintptr_t)address, sync);
    }
    sync->site = caller;
    return sync;
}

void mv_sync_wake(mv_host_thread *thread) {
    if (!thread->awaited)
        return;
    mv_list_remove(&thread->awaited->waiters, &thread->in_queue);
    thread->awaited = NULL;
    mv_the_thread_client->wake(thread);
}

static double seconds_until(mv_deadline deadline) {
    return deadline.time ? (double)mv_time_until(deadline.clock, *deadline.time) / MV_BILLION : INFINITY;
}

static bool is_valid(mv_deadline deadline) {
    return !deadline.time || (deadline.time->tv_nsec >= 0 && deadline.time->tv_nsec < MV_BILLION);
}

static void enqueue(mv_sync *sync, const char *purpose) {
    mv_host_thread *self = mv_thread_self();
    self->purpose = purpose;
    self->awaited = sync;
    mv_list_append(&sync->waiters, &self->in_queue);
}

/* Reading the clock may let others run, so the thread is in the queue by then. */
static int wait_in_queue(mv_deadline deadline, bool for_lock) {
    mv_host_thread *self = mv_thread_self();
    double seconds = is_valid(deadline) ? seconds_until(deadline) : 0;
    if (self->awaited && seconds > 0)
        mv_the_thread_client->block(seconds, for_lock);
    if (!self->is_trapped)
        mv_stepper_start();
    if (!self->awaited)
        return 0;
    mv_list_remove(&self->awaited->waiters, &self->in_queue);
    self->awaited = NULL;
    mv_the_thread_client->idle(seconds > 0 ? MV_HAS_SLEPT : MV_YIELDS);
    return is_valid(deadline) ? ETIMEDOUT : EINVAL;
}

int mv_sync_wait(mv_sync *sync, const char *purpose, mv_deadline deadline) {
    enqueue(sync, purpose);
    return wait_in_queue(deadline, false);
}

static void arrive(mv_sync *sync, mv_sync_use use, const mv_lock_kind *kind) {
    if (!sync->is_internal)
        mv_the_thread_client->arrive(sync, use, kind);
}

static void tell_use(mv_sync *sync, mv_sync_use use, bool is_held, bool is_free) {
    if (!sync->is_internal)
        mv_the_thread_client->used(sync, use, is_held, is_free);
}

int mv_sync_take(mv_sync *sync, const mv_lock_kind *kind, mv_deadline deadline) {
    if (!sync->is_internal)
        mv_thread_step();
    for (arrive(sync, MV_SYNC_TAKE, kind); !kind->is_free(sync->address); arrive(sync, MV_SYNC_TAKE, kind)) {
        if (!kind->has_holder)
            mv_thread_heed_cancel();
        enqueue(sync, kind->purpose);
        int error = wait_in_queue(deadline, true);
        if (error)
            return error;
    }
    kind->take(sync->address);
    tell_use(sync, MV_SYNC_TAKE, kind->has_holder, kind->is_free(sync->address));
    return 0;
}

int mv_sync_try(mv_sync *sync, const mv_lock_kind *kind) {
    mv_thread_step();
    arrive(sync, MV_SYNC_TRY, kind);
    bool is_free = kind->is_free(sync->address);
    if (is_free)
        kind->take(sync->address);
    tell_use(sync, MV_SYNC_TRY, is_free && kind->has_holder, kind->is_free(sync->address));
    if (!is_free)
        mv_thread_idle(MV_YIELDS);
    return is_free ? 0 : EBUSY;
}

void mv_sync_arrive(mv_sync *sync, mv_sync_use use) {
    arrive(sync, use, NULL);
}

bool mv_sync_leave(mv_sync *sync, mv_sync_use use, bool is_free, int count) {
    bool has_woken = count > 0 && sync->waiters.first;
    tell_use(sync, use, false, is_free);
    for (; count > 0 && sync->waiters.first; count--)
        mv_sync_wake(MV_CONTAINER(sync->waiters.first, mv_host_thread, in_queue));
    return has_woken;
}

void mv_sync_unlock(mv_sync *sync, const mv_lock_kind *kind, void (*release)(void *address)) {
    mv_sync_arrive(sync, MV_SYNC_UNLOCK);
    release(sync->address);
    if (mv_sync_leave(sync, MV_SYNC_UNLOCK, kind->is_free(sync->address), MV_ALL_WAITERS))
        mv_the_thread_client->give_way(true);
}

void mv_sync_follow_waiters(const mv_sync *sync) {
    MV_LIST_EACH (link, &sync->waiters)
        mv_the_thread_client->follow(MV_CONTAINER(link, mv_host_thread, in_queue));
}
