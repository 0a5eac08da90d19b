/* State that lies outside a copy's stack, globals and heap, as far as a fingerprint must know of it. A call that looks
 * at a file or writes to one counts as a change, and small mappings are hashed. */
#include "host/libc_effects.h"
#include "base/hash.h"
#include "host/file_uses.h"
#include "host/images.h"
#include "host/libc_streams.h"
#include "host/process.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LARGEST_HASHED = 16 << 20 };

/* mpiverse's own calls, such as those that send a finding, are none of the copy's. */
static bool is_from_copy(const void *caller) {
    const mv_image *image = mv_running ? mv_image_at(caller) : NULL;
    return image && (image->own || image->resettable);
}

void mv_count_file_call(const void *caller) {
    if (is_from_copy(caller))
        mv_running->file_calls++;
}

MV_EXPORT ssize_t pread(int descriptor, void *bytes, size_t length, off_t at) {
    mv_count_file_call(__builtin_return_address(0));
    return MV_REAL(pread)(descriptor, bytes, length, at);
}

static ssize_t after_writing(int descriptor, ssize_t written) {
    if (written < 0 && mv_running)
        mv_streams_note_failure(descriptor);
    return written;
}

MV_EXPORT ssize_t write(int descriptor, const void *bytes, size_t length) {
    mv_count_file_call(__builtin_return_address(0));
    return after_writing(descriptor, MV_REAL(write)(descriptor, bytes, length));
}

MV_EXPORT ssize_t writev(int descriptor, const struct iovec *parts, int count) {
    mv_count_file_call(__builtin_return_address(0));
    return after_writing(descriptor, MV_REAL(writev)(descriptor, parts, count));
}

#define NAMING(result, name, parameters, noting, ...)    \
    MV_EXPORT result name parameters {                   \
        mv_count_file_call(__builtin_return_address(0)); \
        noting;                                          \
        return MV_REAL(name)(path, __VA_ARGS__);         \
    }

NAMING(int, access, (const char *path, int mode), mv_note_file_use(path, MV_LOOKS_AT_FILE), mode)
NAMING(int, stat, (const char *path, struct stat *status), mv_note_file_use(path, MV_LOOKS_AT_FILE), status)
NAMING(int, stat64, (const char *path, struct stat64 *status), mv_note_file_use(path, MV_LOOKS_AT_FILE), status)
NAMING(FILE *, fopen, (const char *path, const char *mode), mv_note_fopen(path, mode), mode)
NAMING(FILE *, fopen64, (const char *path, const char *mode), mv_note_fopen(path, mode), mode)

/* A standard stream that the copies share is a pipe, as it is under mpiexec. If it were a file, gfortran's runtime
 * would keep each copy's lines in a buffer, lose them in a deadlock, and seek. */
MV_EXPORT int fstat(int descriptor, struct stat *status) {
    int result = MV_REAL(fstat)(descriptor, status);
    mv_count_file_call(__builtin_return_address(0));
    if (result == 0 && S_ISREG(status->st_mode) && is_from_copy(__builtin_return_address(0)) &&
        mv_is_shared_stream(descriptor))
        *status = (struct stat){.st_mode = S_IFIFO | S_IRUSR | S_IWUSR, .st_nlink = 1, .st_blksize = BUFSIZ};
    return result;
}

MV_EXPORT int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    mv_count_file_call(__builtin_return_address(0));
    mv_note_open(path, flags);
    return MV_REAL(open)(path, flags, mode);
}

MV_EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));

void mv_forget_mappings(mv_range range) {
    for (int i = 0; i < mv_running->mappings.count; i++) {
        mv_range *known = &mv_running->mappings.items[i];
        if (range.start < known->start + known->bytes && known->start < range.start + range.bytes) {
            *known = mv_running->mappings.items[--mv_running->mappings.count];
            i--;
        }
    }
}

/* A reset does not follow these either. A mapping that changes is no longer hashed. */
static void forget_mappings(const void *caller, char *start, size_t bytes) {
    if (!is_from_copy(caller))
        return;
    mv_spoil_reset();
    mv_forget_mappings((mv_range){start, bytes});
}

MV_EXPORT void *mmap(void *at, size_t bytes, int protection, int flags, int descriptor, off_t offset) {
    char *start = (char *)syscall(SYS_mmap, at, bytes, protection, flags, descriptor, offset);
    if (start == MAP_FAILED || !is_from_copy(__builtin_return_address(0)))
        return start;
    forget_mappings(__builtin_return_address(0), start, bytes);
    if (protection & PROT_WRITE && flags & MAP_ANONYMOUS && bytes <= LARGEST_HASHED)
        MV_PUSH(mv_running->mappings, (mv_range){start, bytes});
    return start;
}

MV_EXPORT void *mmap64(void *at, size_t bytes, int protection, int flags, int descriptor, off64_t offset)
    __attribute__((alias("mmap")));

MV_EXPORT int munmap(void *start, size_t bytes) {
    forget_mappings(__builtin_return_address(0), start, bytes);
    return (int)syscall(SYS_munmap, start, bytes);
}

MV_EXPORT int mprotect(void *start, size_t bytes, int protection) {
    forget_mappings(__builtin_return_address(0), start, bytes);
    return (int)syscall(SYS_mprotect, start, bytes, protection);
}

MV_EXPORT void *mremap(void *start, size_t bytes, size_t new_bytes, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *target = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    forget_mappings(__builtin_return_address(0), start, bytes);
    return (void *)syscall(SYS_mremap, start, bytes, new_bytes, flags, target);
}

uint64_t mv_effects_hash(uint64_t hash) {
    for (int i = 0; i < mv_running->mappings.count; i++)
        hash = mv_hash_bytes(hash, mv_running->mappings.items[i].start, mv_running->mappings.items[i].bytes);
    return mv_hash_word(hash, mv_running->file_calls);
}
