/* The locks of flock, fcntl and lockf. The kernel would take all copies for one process, and stop them all while one
 * waits; so the table is kept here, and an engine makes a copy wait. */
#ifndef MV_FILE_LOCKS_H
#define MV_FILE_LOCKS_H

#include "base/kernel.h"
#include "host/files/descriptors.h"

typedef struct mv_file_lock {
    mv_file_id id;
    const char *path; /* may be NULL */
    bool is_of_flock; /* those never meet fcntl's */
    bool excludes;
    int64_t from, to;
    int copy;
    const mv_open_file *owner; /* NULL if it is the copy's */
} mv_file_lock;

typedef struct mv_lock_arbiter {
    /* For the running copy. Returns once no other copy's lock is in the way, with a grant; or unless it `waits`, with
     * NULL. */
    void *(*take)(const mv_file_lock *lock, bool waits);
    /* Some of what was granted is no longer held; or if `is_last`, none of it is. */
    void (*give)(void *grant, bool is_last);
    /* Optional: it asks who holds a lock. */
    void (*look)(void);
} mv_lock_arbiter;

/* An engine sets it. */
extern const mv_lock_arbiter *mv_file_lock_arbiter;

bool mv_locks_meet(const mv_file_lock *a, const mv_file_lock *b);
/* One that another owner holds, and that is in the way of this one; or NULL. */
const mv_file_lock *mv_conflicting_lock(const mv_file_lock *lock);
bool mv_any_lock_is_held(void);

/* For the host's own use. */
void mv_locks_spawn(void);
bool mv_is_lock_call(const mv_system_call *call);
long mv_lock_call(mv_open_file *file, const mv_system_call *call);
/* A descriptor of the file has been closed. */
void mv_locks_at_close(const mv_open_file *file);

#endif
