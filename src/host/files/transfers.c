#include "host/files/transfers.h"

#include "base/hash.h"
#include "host/files/copying.h"
#include "host/files/observer.h"
#include "host/interceptors.h"
#include "host/layer/opening.h"
#include "host/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum { AT_OFFSET = -1, PUTTING = 0x800 }; /* the latter is glibc's flag of a FILE that was last written */

/* One file's part in a call. */
typedef struct transfer {
    mv_open_file *file;
    int descriptor;
    int64_t from; /* or AT_OFFSET */
} transfer;

static bool is_seeking; /* what fseek reads is not for the program */

static bool is_watched(const mv_open_file *file) {
    return mv_watches_files && file && file->path;
}

/* Tracing the stack takes longer than a small write does, so a loop is traced once. */
static void *place_of(mv_open_file *file, const mv_system_call *call) {
    uint64_t key = mv_hash_word((uintptr_t)call, (uintptr_t)call->caller);
    void *previous = file->latest_call == key ? file->latest_place : NULL;
    file->latest_call = key;
    return file->latest_place = mv_file_watcher->place(file->copy, previous, file->opened_at);
}

static void tell(const mv_open_file *file, void *place, mv_file_use_kind kind, int64_t from, int64_t to) {
    if (from < to)
        mv_file_watcher->use(place, &(mv_file_use){kind, file->path, .id = file->id, .from = from, .to = to});
}

/* How far the program has come in what its stream has fetched; -1 if the buffer holds something else. */
static int64_t position_in(const mv_fetch *fetch) {
    const FILE *stream = fetch->stream;
    const char *next = !stream                    ? fetch->area->next
                       : stream->_flags & PUTTING ? stream->_IO_write_base
                                                  : stream->_IO_read_ptr;
    bool is_within = next >= fetch->buffer && next - fetch->buffer <= fetch->end - fetch->start;
    return is_within ? fetch->start + (next - fetch->buffer) : -1;
}

void mv_settle_fetch(mv_open_file *file) {
    mv_fetch *fetch = &file->fetch;
    if (!is_watched(file) || !fetch->place || (!fetch->stream && !fetch->area) || is_seeking)
        return;
    tell(file, fetch->place, MV_READ, fetch->untold, position_in(fetch));
    fetch->untold = MV_MAX(fetch->untold, position_in(fetch));
}

static void end_fetch(mv_open_file *file) {
    mv_settle_fetch(file);
    file->fetch.place = NULL;
}

/* The buffers of gfortran's units cannot be looked into, but are known by their sizes. */
static bool fills_buffer_of_unit(const mv_system_call *call) {
    long bytes = call->arguments[2];
    return call->number == SYS_read && (bytes == 8 << 10 || bytes == 128 << 10) &&
           mv_is_in_fortran_runtime(mv_caller_past_interceptor(call->caller));
}

/* The program takes the first byte, and may or may not take the rest. */
static void tell_of_unseen_reads(const mv_open_file *file, void *place, int64_t from, int64_t to) {
    tell(file, place, MV_READ_AHEAD, from, to);
    tell(file, place, MV_READ, from, from + 1);
}

static FILE *stream_with_buffer(const char *buffer) {
    FILE *stream = _IO_list_all;
    while (stream && stream->_IO_buf_base != buffer)
        stream = stream->_chain;
    return stream;
}

static void tell_of_read(const mv_system_call *call, transfer part, long asked, long got) {
    mv_open_file *file = part.file;
    mv_fetch *fetch = &file->fetch;
    const char *buffer = (const char *)call->arguments[1];
    FILE *stream = call->number == SYS_read ? stream_with_buffer(buffer) : NULL;
    const mv_get_area *area = file->filling;
    file->filling = NULL;
    if (fetch->place && fetch->end == part.from && !is_seeking) /* it has gone through all of the buffer */
        tell(file, fetch->place, MV_READ, fetch->untold, fetch->end);
    void *place = place_of(file, call);
    fetch->place = NULL;
    if (got > 0 && (stream || area || fills_buffer_of_unit(call))) {
        *fetch = (mv_fetch){place, part.from, part.from, part.from + got, stream, area, buffer};
        if (!stream && !area)
            tell_of_unseen_reads(file, place, part.from, part.from + got);
    } else if (!is_seeking) {
        tell(file, place, MV_READ, part.from, part.from + got + (got < asked)); /* to find the end is to read it */
    }
}

void mv_note_input(mv_open_file *file) {
    if (file && file->lower && !file->is_input) {
        file->is_input = true;
        mv_file_watcher->input(MV_ON_CONTENTS, file->lower);
    }
}

static transfer part_of(long descriptor, int64_t from) {
    mv_open_file *file = mv_open_file_at((int)descriptor);
    if (from == AT_OFFSET && is_watched(file))
        from = MV_KERNEL(lseek, descriptor, 0, SEEK_CUR);
    return (transfer){file, (int)descriptor, from};
}

static transfer part_through(long descriptor, long pointer) {
    return part_of(descriptor, pointer ? *(const off_t *)pointer : AT_OFFSET);
}

static long size_of(int descriptor) {
    struct stat status;
    return MV_KERNEL(fstat, descriptor, &status) == 0 ? status.st_size : 0;
}

/* `size` is the file's before. */
static void tell_of_write(const mv_system_call *call, transfer part, long size, long moved) {
    mv_open_file *file = part.file;
    bool appends = file->flags & O_APPEND;
    int64_t from = appends ? size : part.from;
    struct iovec whole = {(void *)call->arguments[1], (size_t)moved};
    mv_file_use use = {appends ? MV_APPEND : MV_WRITE, file->path, .id = file->id, .from = from, .to = from + moved,
                       .extends = from + moved > size};
    if (call->number == SYS_write || call->number == SYS_pwrite64) {
        use.written = &whole;
        use.written_parts = 1;
    } else if (call->number == SYS_writev || call->number == SYS_pwritev || call->number == SYS_pwritev2) {
        use.written = whole.iov_base;
        use.written_parts = (int)call->arguments[2];
    }
    if (file->is_at_old_end)
        tell(file, file->opened_at, MV_READ_OF_SIZE, 0, 1);
    file->is_at_old_end = false;
    mv_file_watcher->use(place_of(file, call), &use);
}

/* Either part may have no file. */
static long move_bytes(const mv_system_call *call, transfer source, transfer target, long asked) {
    mv_note_input(source.file);
    if (target.file)
        mv_prepare_writing(target.file);
    if (is_watched(target.file))
        end_fetch(target.file);
    long size = is_watched(target.file) ? size_of(target.descriptor) : 0;
    long moved = mv_forward(call);
    if (target.file && target.file->path)
        mv_needing_room(moved);
    if (moved >= 0 && is_watched(source.file))
        tell_of_read(call, source, asked, moved);
    if (moved > 0 && is_watched(target.file))
        tell_of_write(call, target, size, moved);
    return moved;
}

static long bytes_in(const struct iovec *parts, int count) {
    size_t bytes = 0;
    for (int i = 0; parts && i < count; i++)
        bytes += parts[i].iov_len;
    return (long)bytes;
}

static void tell_of_size(const mv_open_file *file) {
    tell(file, mv_file_watcher->place(file->copy, NULL, file->opened_at), MV_READ_OF_SIZE, 0, 1);
}

static long seek(mv_open_file *file, const mv_system_call *call) {
    int whence = (int)call->arguments[2];
    if (is_watched(file) && (whence != SEEK_CUR || call->arguments[1] != 0))
        end_fetch(file);
    if (is_watched(file) && whence == SEEK_END && !(file->flags & O_APPEND)) /* as any stream that appends does */
        tell_of_size(file);
    return mv_forward(call);
}

static long resize(mv_open_file *file, const mv_system_call *call) {
    mv_prepare_writing(file);
    if (!file->is_lower && file->flags & O_APPEND)
        mv_prepare_overwriting(file->parked);
    long before = size_of(file->parked), result = mv_needing_room(mv_forward(call));
    if (result == 0 && is_watched(file) && call->number == SYS_ftruncate)
        tell(file, place_of(file, call), MV_TRUNCATION, call->arguments[1], INT64_MAX);
    else if (result == 0 && is_watched(file) && call->arguments[1] & ~FALLOC_FL_KEEP_SIZE) /* it zeroes, or shifts */
        tell(file, place_of(file, call), MV_WRITE, call->arguments[2],
             MV_MIN(before, call->arguments[2] + call->arguments[3]));
    return result;
}

static void tell_of_stores(const mv_open_file *file, void *place, int64_t from, long start, long bytes) {
    int64_t to = MV_MIN(from + bytes, size_of(file->parked));
    mv_file_watcher->use(place,
                         &(mv_file_use){MV_READ_AHEAD, file->path, .id = file->id, .from = from, .to = MV_MAX(to, from),
                                        .may_store = true, .mapped_at = (void *)start, .mapped_bytes = (size_t)bytes});
}

/* A mapping through which the file cannot change is there to be read. */
static long map(mv_open_file *file, const mv_system_call *call) {
    const long *given = call->arguments;
    mv_note_input(file);
    long start = mv_map_file(file, call);
    if (start < 0 || !is_watched(file))
        return start;
    if (given[3] & MAP_SHARED && given[2] & PROT_WRITE)
        tell_of_stores(file, place_of(file, call), given[5], start, given[1]);
    else
        tell(file, place_of(file, call), MV_READ, given[5], given[5] + given[1]);
    return start;
}

static long between_files(const mv_system_call *call) {
    const long *given = call->arguments;
    return call->number == SYS_sendfile
               ? move_bytes(call, part_through(given[1], given[2]), part_of(given[0], AT_OFFSET), given[3])
               : move_bytes(call, part_through(given[0], given[1]), part_through(given[2], given[3]), given[4]);
}

long mv_transfer(const mv_system_call *call) {
    const long *given = call->arguments;
    long number = call->number;
    mv_open_file *file = mv_open_file_at((int)given[number == SYS_mmap ? 4 : 0]);
    if (number == SYS_sendfile || number == SYS_copy_file_range || number == SYS_splice)
        return between_files(call);
    if (!file || !file->path || (number == SYS_mmap && given[3] & MAP_ANONYMOUS))
        return mv_forward(call);
    bool has_vector = number != SYS_read && number != SYS_pread64;
    bool has_offset = number != SYS_read && number != SYS_readv && number != SYS_write && number != SYS_writev;
    switch (number) {
    case SYS_read:
    case SYS_pread64:
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
        return move_bytes(call, part_of(given[0], has_offset ? given[3] : AT_OFFSET), (transfer){0},
                          has_vector ? bytes_in((const struct iovec *)given[1], (int)given[2]) : given[2]);
    case SYS_write:
    case SYS_pwrite64:
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
        return move_bytes(call, (transfer){0}, part_of(given[0], has_offset ? given[3] : AT_OFFSET), 0);
    case SYS_lseek:
        return seek(file, call);
    case SYS_ftruncate:
    case SYS_fallocate:
        return resize(file, call);
    case SYS_mmap:
        return map(file, call);
    default: /* fsync: the layer need not survive a crash */
        return 0;
    }
}

void mv_before_closing(FILE *stream) {
    mv_open_file *file = mv_watches_files && mv_running ? mv_open_file_at(stream->_fileno) : NULL;
    if (file)
        end_fetch(file);
}

/* A stream may seek within its buffer, with no system call. */
static mv_open_file *before_seek(FILE *stream) {
    mv_open_file *file = mv_running ? mv_open_file_at(fileno(stream)) : NULL;
    if (!is_watched(file))
        return NULL;
    mv_settle_fetch(file);
    is_seeking = true;
    return file;
}

static int after_seek(mv_open_file *file, int whence, int result) {
    is_seeking = false;
    if (file && file->fetch.place && file->fetch.stream)
        file->fetch.untold = MV_MAX(position_in(&file->fetch), file->fetch.start);
    if (file && whence == SEEK_END && !(file->flags & O_APPEND))
        tell_of_size(file);
    return result;
}

MV_EXPORT int fseeko(FILE *stream, off_t offset, int whence) {
    mv_open_file *file = before_seek(stream);
    return after_seek(file, whence, MV_REAL(fseeko)(stream, offset, whence));
}

MV_EXPORT int fseek(FILE *stream, long offset, int whence) __attribute__((alias("fseeko")));
MV_EXPORT int fseeko64(FILE *stream, off64_t offset, int whence) __attribute__((alias("fseeko")));

MV_EXPORT int fsetpos(FILE *stream, const fpos_t *position) {
    mv_open_file *file = before_seek(stream);
    return after_seek(file, SEEK_SET, MV_REAL(fsetpos)(stream, position));
}

MV_EXPORT int fsetpos64(FILE *stream, const fpos64_t *position) {
    return fsetpos(stream, (const fpos_t *)position);
}

MV_EXPORT off_t ftello(FILE *stream) {
    const mv_open_file *file = mv_running ? mv_open_file_at(stream->_fileno) : NULL;
    if (is_watched(file) && (file->flags & (O_ACCMODE | O_APPEND)) == (O_WRONLY | O_APPEND))
        tell_of_size(file);
    return MV_REAL(ftello)(stream);
}

MV_EXPORT long ftell(FILE *stream) __attribute__((alias("ftello")));
MV_EXPORT off64_t ftello64(FILE *stream) __attribute__((alias("ftello")));

MV_EXPORT void rewind(FILE *stream) {
    fseeko(stream, 0, SEEK_SET);
    clearerr(stream);
}

/* The C library's makes its system call by itself. */
MV_EXPORT int posix_fallocate(int descriptor, off_t offset, off_t bytes) {
    mv_open_file *file = mv_running ? mv_open_file_at(descriptor) : NULL;
    if (file && file->path && fallocate(descriptor, 0, offset, bytes) == 0)
        return 0;
    return MV_REAL(posix_fallocate)(descriptor, offset, bytes);
}

MV_EXPORT int posix_fallocate64(int descriptor, off64_t offset, off64_t bytes)
    __attribute__((alias("posix_fallocate")));
