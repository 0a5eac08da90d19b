/* The standard streams. All copies write through the same stdout and stderr, which are flushed at every switch, so
 * output appears in the order in which it was written. Only copy 0 has the real stdin. A copy that reopens or closes a
 * stream gets a descriptor of its own, which is put in place while it runs. */
#include "host/libc_streams.h"
#include "host/footprint.h"
#include "host/globals.h"
#include "host/libc_descriptors.h"
#include "host/libc_effects.h"
#include "host/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STREAMS = 3 };

static int nowhere, originals[STREAMS];
static bool drops_output;

void mv_streams_prepare(void) {
    struct rlimit limit; /* all copies draw on one process's allowance of open files */
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    nowhere = mv_keep_descriptor(open("/dev/null", O_RDWR));
    for (int stream = 0; stream < STREAMS; stream++)
        originals[stream] = mv_keep_descriptor(dup(stream));
    /* There is one thread; and a copy that is stopped while it takes one of these locks would keep it for ever. */
    __fsetlocking(stdout, FSETLOCKING_BYCALLER);
    __fsetlocking(stderr, FSETLOCKING_BYCALLER);
}

/* The FILE of stdin is among a copy's globals. */
void mv_streams_begin(const mv_process *process) {
    if (process->id > 0)
        stdin->_fileno = nowhere;
}

/* Makes what is now at a standard descriptor the copy's own. */
static void adopt(mv_process *process, int stream) {
    if (process->redirected[stream]) {
        mv_note_kept_descriptor(process->redirected[stream] - 1, false);
        MV_REAL(close)(process->redirected[stream] - 1);
    }
    process->redirected[stream] = fcntl(stream, F_DUPFD_CLOEXEC, STREAMS) + 1;
    mv_note_kept_descriptor(process->redirected[stream] - 1, true);
    if (stream == STDIN_FILENO)
        stdin->_fileno = stream;
}

void mv_host_drop_output(void) {
    drops_output = true;
}

static bool is_taken_over(const mv_process *writer, int stream) {
    return writer && (writer->redirected[stream] || writer->closed[stream]);
}

bool mv_streams_note_failure(int descriptor) {
    bool is_lost = errno == ENOSPC || errno == EDQUOT || errno == EPIPE || errno == EFBIG || errno == EIO;
    if (!is_lost || (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) || mv_is_child ||
        is_taken_over(mv_globals_owner(), descriptor))
        return false;
    mv_watch_lost_output(descriptor == STDOUT_FILENO ? "stdout" : "stderr", errno);
    return true;
}

/* A stream does not remember why a write has failed, and a device that is full says so only when it is asked again. */
static void check(FILE *stream, int descriptor) {
    if (!ferror_unlocked(stream) || is_taken_over(mv_globals_owner(), descriptor))
        return;
    syscall(SYS_write, descriptor, "", 0);
    mv_streams_note_failure(descriptor);
}

void mv_streams_check(void) {
    check(stdout, STDOUT_FILENO);
    check(stderr, STDERR_FILENO);
}

void mv_streams_flush(void) {
    mv_process *writer = mv_globals_owner();
    for (int stream = 0; writer && stream < STREAMS; stream++) {
        if (writer->closed[stream] && fcntl(stream, F_GETFD) < 0)
            MV_REAL(dup2)(nowhere, stream);
        if (writer->closed[stream])
            adopt(writer, stream);
        writer->closed[stream] = false;
    }
    if (__fpending(stdout) && drops_output && !(writer && writer->redirected[STDOUT_FILENO]))
        __fpurge(stdout);
    else if (__fpending(stdout))
        fflush(stdout);
    if (__fpending(stderr))
        fflush(stderr);
    if (ferror_unlocked(stdout) || ferror_unlocked(stderr)) {
        mv_streams_check();
        clearerr(stdout);
        clearerr(stderr);
    }
}

void mv_streams_switch(const mv_process *from, const mv_process *to) {
    for (int stream = 0; stream < STREAMS; stream++) {
        int wanted = to ? to->redirected[stream] : 0;
        if (wanted || (from && from->redirected[stream]))
            MV_REAL(dup2)(wanted ? wanted - 1 : originals[stream], stream);
    }
}

static bool is_standard(int descriptor) {
    return mv_running && descriptor >= 0 && descriptor < STREAMS && mv_is_host_process();
}

bool mv_is_shared_stream(int descriptor) {
    return mv_running && descriptor >= 0 && descriptor < STREAMS && !mv_running->redirected[descriptor] &&
           !mv_running->closed[descriptor] && (descriptor != STDIN_FILENO || mv_running->id > 0);
}

static void make_way(int target) {
    if (mv_running && mv_is_kept_descriptor(target))
        mv_process_refuse("a rank that puts a file in the place of one of mpiverse's descriptors");
    mv_note_loss_of_descriptor(target);
}

MV_EXPORT int dup2(int source, int target) {
    make_way(target);
    int result = MV_REAL(dup2)(source, target);
    if (result >= 0 && is_standard(target))
        adopt(mv_running, target);
    return result;
}

MV_EXPORT int dup3(int source, int target, int flags) {
    make_way(target);
    return is_standard(target) && source != target ? dup2(source, target) : MV_REAL(dup3)(source, target, flags);
}

/* The next descriptor that the copy opens takes the place of a standard one; mv_streams_flush looks what it is. */
MV_EXPORT int close(int descriptor) {
    if (is_standard(descriptor)) {
        mv_running->closed[descriptor] = true;
        if (descriptor == STDIN_FILENO)
            stdin->_fileno = descriptor;
    }
    if (mv_running && mv_is_kept_descriptor(descriptor))
        return 0;
    mv_note_loss_of_descriptor(descriptor);
    if (mv_running && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY)
        mv_note_written_file();
    return MV_REAL(close)(descriptor);
}

static int descriptor_of(const FILE *stream) {
    return stream == stdin ? STDIN_FILENO : stream == stdout ? STDOUT_FILENO : stream == stderr ? STDERR_FILENO : -1;
}

MV_EXPORT int fclose(FILE *stream) {
    if (mv_running && __fwritable(stream))
        mv_note_written_file();
    if (!is_standard(descriptor_of(stream)))
        return MV_REAL(fclose)(stream);
    return fflush(stream) | (dup2(nowhere, descriptor_of(stream)) < 0 ? EOF : 0);
}

MV_EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream) {
    if (!is_standard(descriptor_of(stream)))
        return MV_REAL(freopen)(path, mode, stream);
    FILE *opened = path ? fopen(path, mode) : NULL;
    if (!opened)
        return path ? NULL : stream;
    fflush(stream);
    __fpurge(stream);
    clearerr(stream);
    dup2(fileno(opened), descriptor_of(stream));
    fclose(opened);
    return stream;
}

MV_EXPORT FILE *freopen64(const char *path, const char *mode, FILE *stream) {
    return freopen(path, mode, stream);
}

MV_EXPORT ssize_t read(int descriptor, void *buffer, size_t bytes) {
    mv_count_file_call(__builtin_return_address(0));
    if (descriptor == STDIN_FILENO && mv_is_shared_stream(descriptor))
        return 0;
    return MV_REAL(read)(descriptor, buffer, bytes);
}

/* std::ios_base::sync_with_stdio. The first copy to turn it off would destroy the buffers that the others use. */
MV_EXPORT bool _ZNSt8ios_base15sync_with_stdioEb(bool synchronised);

bool _ZNSt8ios_base15sync_with_stdioEb(bool synchronised) {
    return mv_running ? true : MV_REAL(_ZNSt8ios_base15sync_with_stdioEb)(synchronised);
}

/* A buffer of the program's might be swapped out, or freed, while the stream still holds another copy's text. The
 * standard lets the library use its own. */
MV_EXPORT int setvbuf(FILE *stream, char *buffer, int mode, size_t bytes) {
    return MV_REAL(setvbuf)(stream, mv_running ? NULL : buffer, mode, bytes);
}

MV_EXPORT void setbuffer(FILE *stream, char *buffer, size_t bytes) {
    setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, bytes);
}

MV_EXPORT void setbuf(FILE *stream, char *buffer) {
    setbuffer(stream, buffer, BUFSIZ);
}
