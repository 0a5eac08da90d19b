/* Where files are not private, each lock is also taken for real, against other processes. */
#include "host/files/locks.h"

#include "base/alloc.h"
#include "host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

typedef struct grant {
    void *of_arbiter;
    int pieces;
    const mv_open_file *file; /* that has the real lock */
} grant;

typedef struct piece {
    mv_file_lock lock;
    grant *grant;
} piece;

const mv_lock_arbiter *mv_file_lock_arbiter;

static MV_ARRAY(piece) held;

void mv_locks_spawn(void) {
    held = (__typeof__(held)){0};
}

bool mv_any_lock_is_held(void) {
    return held.count > 0;
}

bool mv_is_lock_call(const mv_system_call *call) {
    int command = (int)call->arguments[1];
    return call->number == SYS_flock ||
           (call->number == SYS_fcntl &&
            ((command >= F_GETLK && command <= F_SETLKW) || (command >= F_OFD_GETLK && command <= F_OFD_SETLKW)));
}

bool mv_locks_meet(const mv_file_lock *a, const mv_file_lock *b) {
    return mv_is_same_file(a->id, b->id) && a->is_of_flock == b->is_of_flock && a->from < b->to && b->from < a->to;
}

static bool have_one_owner(const mv_file_lock *a, const mv_file_lock *b) {
    return a->copy == b->copy && a->owner == b->owner;
}

const mv_file_lock *mv_conflicting_lock(const mv_file_lock *lock) {
    for (const piece *each = held.items; each < held.items + held.count; each++)
        if (mv_locks_meet(&each->lock, lock) && !have_one_owner(&each->lock, lock) &&
            (lock->excludes || each->lock.excludes))
            return &each->lock;
    return NULL;
}

/* A lock of fcntl's is taken as one of the open file, since the process's would go whenever copies are switched. */
static long lock_for_real(const mv_open_file *file, const mv_file_lock *lock, int type, bool waits) {
    struct flock range = {(short)type, SEEK_SET, lock->from, lock->to == INT64_MAX ? 0 : lock->to - lock->from, 0};
    int operation = type == F_UNLCK ? LOCK_UN : type == F_WRLCK ? LOCK_EX : LOCK_SH;
    if (*mv_layer.root)
        return 0;
    return lock->is_of_flock ? MV_KERNEL(flock, file->parked, operation | (waits ? 0 : LOCK_NB))
                             : MV_KERNEL(fcntl, file->parked, waits ? F_OFD_SETLKW : F_OFD_SETLK, &range);
}

static void keep_part(piece whole, int64_t from, int64_t to) {
    whole.lock.from = from;
    whole.lock.to = to;
    whole.grant->pieces += from < to;
    if (from < to)
        MV_PUSH(held, whole);
}

/* Takes the range out of the owner's locks, but for `successor`. */
static void release(const mv_file_lock *range, const grant *successor) {
    for (int i = held.count - 1; i >= 0; i--) {
        piece old = held.items[i];
        if (!mv_locks_meet(&old.lock, range) || !have_one_owner(&old.lock, range) || old.grant == successor)
            continue;
        held.items[i] = held.items[--held.count];
        keep_part(old, old.lock.from, range->from);
        keep_part(old, range->to, old.lock.to);
        if (!successor)
            lock_for_real(old.grant->file, range, F_UNLCK, false);
        mv_file_lock_arbiter->give(old.grant->of_arbiter, --old.grant->pieces == 0);
        if (old.grant->pieces == 0)
            mv_free(old.grant);
    }
}

/* All of an owner's real locks on a file go through one open file, or they would be in each other's way. */
static const mv_open_file *file_for(const mv_file_lock *lock, const mv_open_file *given) {
    for (const piece *each = held.items; each < held.items + held.count; each++)
        if (mv_is_same_file(each->lock.id, lock->id) && have_one_owner(&each->lock, lock))
            return each->grant->file;
    return given;
}

static long take(const mv_open_file *file, const mv_file_lock *lock, bool waits) {
    const mv_file_lock *rival = mv_conflicting_lock(lock);
    if (rival && rival->copy == lock->copy && waits)
        mv_process_refuse("a rank that waits for a lock which it holds itself, through another descriptor");
    void *granted = rival && rival->copy == lock->copy ? NULL : mv_file_lock_arbiter->take(lock, waits);
    if (!granted)
        return -EAGAIN;
    file = file_for(lock, file);
    if (lock_for_real(file, lock, lock->excludes ? F_WRLCK : F_RDLCK, waits) == -EAGAIN) {
        mv_file_lock_arbiter->give(granted, true);
        return -EAGAIN;
    }
    piece added = {*lock, mv_copy(&(grant){granted, 1, file}, sizeof(grant))};
    MV_PUSH(held, added);
    release(lock, added.grant);
    return 0;
}

/* flock lets go of one kind of lock before it takes the other. */
static long with_flock(const mv_open_file *file, mv_file_lock lock, int operation) {
    int kind = operation & ~LOCK_NB;
    if (kind != LOCK_SH && kind != LOCK_EX && kind != LOCK_UN)
        return -EINVAL;
    lock.is_of_flock = true;
    lock.owner = file;
    lock.excludes = kind == LOCK_EX;
    for (const piece *each = held.items; kind != LOCK_UN && each < held.items + held.count; each++)
        if (mv_locks_meet(&each->lock, &lock) && have_one_owner(&each->lock, &lock) &&
            each->lock.excludes == lock.excludes)
            return 0;
    release(&lock, NULL);
    return kind == LOCK_UN ? 0 : take(file, &lock, !(operation & LOCK_NB));
}

static long describe_rival(const mv_open_file *file, const mv_file_lock *lock, struct flock *asked) {
    if (mv_file_lock_arbiter->look)
        mv_file_lock_arbiter->look();
    const mv_file_lock *rival = mv_conflicting_lock(lock);
    if (!rival && !*mv_layer.root) {
        asked->l_pid = 0;
        return MV_KERNEL(fcntl, file_for(lock, file)->parked, F_OFD_GETLK, asked);
    }
    if (rival)
        *asked = (struct flock){rival->excludes ? F_WRLCK : F_RDLCK, SEEK_SET, rival->from,
                                rival->to == INT64_MAX ? 0 : rival->to - rival->from,
                                rival->owner ? -1 : MV_FIRST_PID + rival->copy};
    else
        asked->l_type = F_UNLCK;
    return 0;
}

static long with_fcntl(const mv_open_file *file, mv_file_lock lock, int command, struct flock *asked, off_t size) {
    int64_t start = asked->l_start + (asked->l_whence == SEEK_CUR   ? MV_KERNEL(lseek, file->parked, 0, SEEK_CUR)
                                      : asked->l_whence == SEEK_END ? size
                                                                    : 0);
    lock.from = start + MV_MIN(asked->l_len, 0);
    if (asked->l_len != 0 && __builtin_add_overflow(start, MV_MAX(asked->l_len, 0), &lock.to))
        return -EOVERFLOW;
    lock.owner = command >= F_OFD_GETLK ? file : NULL;
    lock.excludes = asked->l_type == F_WRLCK;
    if (lock.from < 0 || asked->l_type < F_RDLCK || asked->l_type > F_UNLCK)
        return -EINVAL;
    if (command == F_GETLK || command == F_OFD_GETLK)
        return describe_rival(file, &lock, asked);
    if (asked->l_type == F_UNLCK) {
        release(&lock, NULL);
        return 0;
    }
    if ((file->flags & O_ACCMODE) == (lock.excludes ? O_RDONLY : O_WRONLY))
        return -EBADF;
    return take(file, &lock, command == F_SETLKW || command == F_OFD_SETLKW);
}

long mv_lock_call(mv_open_file *file, const mv_system_call *call) {
    struct stat status;
    MV_KERNEL(fstat, file->parked, &status);
    if (!file->path) {
        file->id = mv_id_of(&status);
        file->flags = (int)MV_KERNEL(fcntl, file->parked, F_GETFL);
    }
    mv_file_lock lock = {file->id, file->path, .to = INT64_MAX, .copy = file->copy};
    if (call->number == SYS_flock)
        return with_flock(file, lock, (int)call->arguments[1]);
    struct flock *asked = (struct flock *)call->arguments[2];
    return asked ? with_fcntl(file, lock, (int)call->arguments[1], asked, status.st_size) : -EFAULT;
}

/* POSIX has a process lose its locks on a file when it closes any descriptor of that. */
void mv_locks_at_close(const mv_open_file *file) {
    struct stat status;
    if (held.count == 0)
        return;
    MV_KERNEL(fstat, file->parked, &status);
    mv_file_lock all = {file->path ? file->id : mv_id_of(&status), .to = INT64_MAX, .copy = file->copy};
    release(&all, NULL);
    if (file->references > 0)
        return;
    all.owner = file;
    release(&all, NULL);
    all.is_of_flock = true;
    release(&all, NULL);
}
