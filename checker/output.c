#include "checker/output.h"

#include "base/hash.h"
#include "base/text.h"
#include "checker/orders.h"
#include "host/host.h"
#include "host/reset.h"
#include "runtime/job.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_KEPT = 16 << 20 };

static struct {
    int capture; /* a file in memory behind stdout; 0 if nothing is kept */
    bool has_input;
    mv_text *texts;
} output;

void mv_output_prepare(bool keeps) {
    static char buffer[BUFSIZ];
    int nowhere = open("/dev/null", O_WRONLY);
    output.capture = keeps ? mv_keep_descriptor(memfd_create("stdout", 0)) : 0;
    output.has_input = mv_job_text("has-input") != NULL;
    dup2(keeps ? output.capture : nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    if (!keeps)
        mv_host_drop_output();
}

void mv_output_begin(int ranks) {
    if (output.has_input)
        lseek(STDIN_FILENO, 0, SEEK_SET);
    output.texts = output.capture ? MV_NEW_ARRAY(mv_text, ranks) : NULL;
}

void mv_output_collect(int rank) {
    off_t written = output.capture ? lseek(output.capture, 0, SEEK_CUR) : 0;
    if (written <= 0)
        return;
    size_t wanted = MV_MIN((size_t)written, MOST_KEPT - output.texts[rank].length);
    char *bytes = mv_alloc(wanted);
    ssize_t got = pread(output.capture, bytes, wanted, 0);
    mv_text_add_bytes(&output.texts[rank], bytes, (size_t)MV_MAX(got, 0));
    mv_free(bytes);
    lseek(output.capture, 0, SEEK_SET);
}

void mv_output_send(int ranks) {
    if (output.capture)
        mv_add_outcome(output.texts, ranks);
}

uint64_t mv_output_kept(int rank) {
    return output.capture
               ? output.texts[rank].length + (uint64_t)lseek(output.capture, 0, SEEK_CUR) + __fpending(stdout)
               : 0;
}

uint64_t mv_output_position(void) {
    return mv_hash_word(__fpending(stdout), output.capture ? (uint64_t)lseek(output.capture, 0, SEEK_CUR) : 0);
}
