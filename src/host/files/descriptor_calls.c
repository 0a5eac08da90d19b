#include "host/files/descriptor_calls.h"

#include "base/alloc.h"
#include "host/files/copying.h"
#include "host/files/fortran_statements.h"
#include "host/files/locks.h"
#include "host/files/observer.h"
#include "host/files/transfers.h"
#include "host/layer/opening.h"
#include "host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { MEMORY_DEVICES = 1, RANDOM = 8, URANDOM = 9, CHANGEABLE_FLAGS = O_APPEND | O_NONBLOCK };

_Noreturn static void run_out(void) {
    mv_process_refuse("ranks that need more open files between them than one process may have; raise `ulimit -Hn`");
}

/* The limit is the copy's own. */
static bool has_room_for(int count) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)mv_descriptor_count() + (rlim_t)count <= limit.rlim_cur;
}

static long add(long descriptor, mv_open_file *original) {
    if (descriptor == -EMFILE || descriptor == -ENFILE ||
        (descriptor >= 0 && !mv_descriptor_add((int)descriptor, original)))
        run_out();
    if (descriptor == STDIN_FILENO) /* the stream of all but the first copy starts with another */
        stdin->_fileno = STDIN_FILENO;
    return descriptor;
}

static void describe(mv_open_file *file, int flags, const mv_opened *opened) {
    const mv_found *found = &opened->found;
    file->flags = flags;
    file->path = mv_copy_text(found->path);
    file->lower = *found->lower ? mv_copy_text(found->lower) : NULL;
    file->id = mv_id_of(&found->status);
    file->is_lower = opened->is_lower;
    file->is_pending = opened->is_pending;
    file->is_input = !opened->is_pending;
    file->opened_at = mv_watches_files ? mv_file_watcher->place(file->copy, NULL, NULL) : NULL;
}

/* Until something changes, and unless uses are watched, the kernel can find the file. */
static long open_directly(mv_path path, int flags, mv_opened *opened) {
    long descriptor = MV_KERNEL(openat, path.folder, path.text, flags);
    mv_found *found = &opened->found;
    if (descriptor >= 0 || descriptor == -ENOENT)
        mv_layer.client->input(descriptor < 0 || flags & O_PATH ? MV_ON_EXISTENCE : MV_ON_CONTENTS, path.folder,
                               path.text);
    *found->lower = '\0';
    strcpy(found->path, "?");
    opened->is_lower = true;
    opened->is_pending = false;
    found->is_foreign = descriptor < 0 || MV_KERNEL(fstat, descriptor, &found->status) < 0;
    return descriptor;
}

static bool is_entropy(const struct stat *status) {
    return S_ISCHR(status->st_mode) &&
           (status->st_rdev == makedev(MEMORY_DEVICES, RANDOM) || status->st_rdev == makedev(MEMORY_DEVICES, URANDOM));
}

static long open_real_file(const mv_system_call *call) {
    struct stat status;
    long descriptor = add(mv_forward(call), NULL);
    if (descriptor >= 0 && MV_KERNEL(fstat, descriptor, &status) == 0)
        mv_open_file_at((int)descriptor)->is_entropy = is_entropy(&status);
    return descriptor;
}

static long open_file(const mv_system_call *call) {
    mv_path path = {(int)call->arguments[0], (const char *)call->arguments[1]};
    int flags = (int)call->arguments[2], stream = mv_stream_named(path.text);
    mv_opened opened;
    if (mv_is_inherited_stream(stream) && !mv_only_reads(flags))
        return add(MV_KERNEL(fcntl, stream, flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 0), NULL);
    if (!*mv_layer.root)
        return open_real_file(call);
    long descriptor = mv_watches_files || !mv_only_reads(flags)
                          ? mv_open(path, flags, (mode_t)call->arguments[3], true, &opened)
                          : open_directly(path, flags, &opened);
    if (add(descriptor, NULL) < 0 || opened.found.is_foreign || flags & O_PATH)
        return descriptor;
    mv_open_file *file = mv_open_file_at((int)descriptor);
    file->is_entropy = is_entropy(&opened.found.status);
    if (S_ISREG(opened.found.status.st_mode))
        describe(file, flags, &opened);
    file->is_at_old_end = mv_watches_files && !mv_only_reads(flags) && !(flags & O_APPEND) &&
                          mv_is_in_fortran_runtime(call->caller) && mv_fortran_opens_at_end();
    return descriptor;
}

static long make_pair(const mv_system_call *call, const int *pair) {
    long result = has_room_for(2) ? mv_forward(call) : -EMFILE;
    if (result == -EMFILE && has_room_for(2))
        run_out();
    for (int i = 0; result == 0 && i < 2; i++)
        add(pair[i], NULL);
    return result;
}

void mv_descriptor_gone(int descriptor) {
    mv_open_file *file = mv_open_file_at(descriptor);
    mv_descriptor_remove(descriptor);
    if (!file)
        return;
    mv_settle_fetch(file);
    mv_locks_at_close(file);
    if (file->references == 0)
        mv_open_file_free(file);
}

static long close_one(int descriptor) {
    if (mv_is_foreign_descriptor(descriptor) || mv_is_spare_descriptor(descriptor))
        return 0;
    long result = MV_KERNEL(close, descriptor);
    if (descriptor == STDIN_FILENO)
        stdin->_fileno = STDIN_FILENO;
    if (result != -EBADF)
        mv_descriptor_gone(descriptor);
    return result;
}

static long close_many(unsigned first, unsigned last, unsigned flags) {
    for (unsigned each = first; each <= last && each < (unsigned)MV_MAX(mv_descriptors_end(), MV_STREAMS); each++) {
        if (!mv_open_file_at((int)each) && !mv_is_inherited_stream((int)each))
            continue;
        if (flags & CLOSE_RANGE_CLOEXEC)
            fcntl((int)each, F_SETFD, FD_CLOEXEC);
        else
            close_one((int)each);
    }
    return first <= last ? 0 : -EINVAL;
}

static long duplicate_onto(const mv_system_call *call) {
    int source = (int)call->arguments[0], target = (int)call->arguments[1];
    mv_vacate_descriptor(target);
    if (mv_is_foreign_descriptor(target))
        mv_process_refuse("a rank that puts a file in the place of one of mpiverse's descriptors");
    long result = mv_forward(call);
    if (result < 0 || source == target)
        return result;
    if (mv_is_spare_descriptor(target))
        mv_spoil_reset();
    mv_descriptor_gone(target);
    return add(result, mv_open_file_at(source));
}

/* A file whose copy has been put off is open only for reading, which must not show. */
static long control(const mv_system_call *call) {
    int descriptor = (int)call->arguments[0], command = (int)call->arguments[1];
    mv_open_file *file = mv_open_file_at(descriptor);
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return has_room_for(1) ? add(mv_forward(call), file) : -EMFILE;
    if (command == F_GETOWN) { /* a group is negative, and would look like an error */
        struct f_owner_ex owner;
        long result = MV_KERNEL(fcntl, descriptor, F_GETOWN_EX, &owner);
        return result < 0 ? result : owner.type == F_OWNER_PGRP ? -owner.pid : owner.pid;
    }
    long result = mv_forward(call);
    if (result < 0 || !file)
        return result;
    if (command == F_SETFD)
        mv_descriptor_note_flags(descriptor);
    if (command == F_SETFL && file->path) {
        if (file->flags & ~call->arguments[2] & O_APPEND && !file->is_pending && !file->is_lower)
            mv_prepare_overwriting(descriptor);
        file->flags = (file->flags & ~CHANGEABLE_FLAGS) | ((int)call->arguments[2] & CHANGEABLE_FLAGS);
    }
    return command == F_GETFL && file->is_pending ? result | O_RDWR : result;
}

static long answer(const mv_system_call *call) {
    const long *given = call->arguments;
    switch (call->number) {
    case SYS_openat:
        return has_room_for(1) ? open_file(call) : -EMFILE;
    case SYS_socket:
    case SYS_accept:
    case SYS_accept4:
    case SYS_memfd_create:
    case SYS_eventfd2:
    case SYS_epoll_create:
    case SYS_epoll_create1:
    case SYS_inotify_init:
    case SYS_inotify_init1:
    case SYS_timerfd_create:
    case SYS_dup:
        if (!has_room_for(1))
            return -EMFILE;
        return add(mv_forward(call), call->number == SYS_dup ? mv_open_file_at((int)given[0]) : NULL);
    case SYS_pipe:
    case SYS_pipe2:
    case SYS_socketpair:
        return make_pair(call, (const int *)given[call->number == SYS_socketpair ? 3 : 0]);
    case SYS_dup2:
    case SYS_dup3:
        return duplicate_onto(call);
    case SYS_fcntl:
        return control(call);
    case SYS_close:
        return close_one((int)given[0]);
    case SYS_close_range:
        return close_many((unsigned)given[0], (unsigned)given[1], (unsigned)given[2]);
    default:
        return LONG_MIN;
    }
}

bool mv_descriptor_call(const mv_system_call *call, long *result) {
    *result = answer(call);
    return *result != LONG_MIN;
}
