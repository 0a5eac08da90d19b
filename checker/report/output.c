#include "checker/report/output.h"

#include "base/hash.h"
#include "base/text.h"
#include "checker/worker/work_units.h"
#include "host/files/descriptors.h"
#include "host/host.h"
#include "runtime/job.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SPARE_ROOM = 1 << 30 };

static struct {
    int capture; /* a file in memory behind stdout; 0 if nothing is kept */
    bool has_input;
    size_t most_kept; /* of a rank */
    mv_text *texts;
} output;

/* A rank that prints too much is stopped long before the file is full. The seal is for a child of it. */
static int create_capture(void) {
    struct rlimit sizes;
    int capture = mv_keep_descriptor(memfd_create("stdout", MFD_ALLOW_SEALING));
    if (getrlimit(RLIMIT_FSIZE, &sizes) == 0 && sizes.rlim_cur == RLIM_INFINITY &&
        ftruncate(capture, (off_t)output.most_kept + SPARE_ROOM) == 0)
        fcntl(capture, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK);
    return capture;
}

void mv_output_prepare(bool keeps) {
    static char buffer[BUFSIZ];
    int nowhere = open("/dev/null", O_WRONLY);
    output.most_kept = (size_t)mv_job_number("most-kept", 0);
    output.capture = keeps ? create_capture() : 0;
    output.has_input = mv_job_text("has-input") != NULL;
    dup2(keeps ? output.capture : nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    if (!keeps)
        mv_host_drop_output();
}

void mv_output_begin(void) {
    if (output.has_input)
        lseek(STDIN_FILENO, 0, SEEK_SET);
    output.texts = output.capture ? MV_PER_RANK(mv_text) : NULL;
}

void mv_output_resume(void) {
    if (output.capture)
        lseek(output.capture, 0, SEEK_SET);
}

size_t mv_output_exceeded(void) {
    return mv_self && mv_output_kept(mv_self->id) > output.most_kept ? output.most_kept : 0;
}

size_t mv_output_collect(int rank) {
    off_t written = output.capture ? lseek(output.capture, 0, SEEK_CUR) : 0;
    if (written <= 0)
        return 0;
    lseek(output.capture, 0, SEEK_SET);
    if (output.texts[rank].length + (size_t)written > output.most_kept)
        return output.most_kept;
    char *bytes = mv_alloc_zeroed((size_t)written); /* the kernel cannot be the first to write; see host/pieces.h */
    ssize_t got = pread(output.capture, bytes, (size_t)written, 0);
    mv_text_add_bytes(&output.texts[rank], bytes, (size_t)MV_MAX(got, 0));
    mv_free(bytes);
    return 0;
}

/* The numbers of spawned processes differ between executions, so their output follows that of their spawner. */
static void add_descendants(mv_text *text, int rank) {
    for (int other = MV_MAX(rank + 1, mv_world.setup.launched); other < mv_world.setup.size; other++) {
        if (mv_world.ranks[other].cohort && mv_world.ranks[other].cohort->spawner == rank) {
            if (output.texts[other].length > 0)
                mv_text_add_bytes(text, output.texts[other].bytes, output.texts[other].length);
            add_descendants(text, other);
        }
    }
}

void mv_output_send(void) {
    for (int rank = 0; output.capture && rank < mv_world.setup.launched; rank++)
        add_descendants(&output.texts[rank], rank);
    if (output.capture)
        mv_add_outcome(output.texts, mv_world.setup.launched);
}

uint64_t mv_output_kept(int rank) {
    return output.capture
               ? output.texts[rank].length + (uint64_t)lseek(output.capture, 0, SEEK_CUR) + __fpending(stdout)
               : 0;
}

uint64_t mv_output_position(void) {
    return mv_hash_word(__fpending(stdout), output.capture ? (uint64_t)lseek(output.capture, 0, SEEK_CUR) : 0);
}
