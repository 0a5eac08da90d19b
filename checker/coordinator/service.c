#include "checker/coordinator/service.h"

#include "checker/coordinator/workers.h"
#include "launch/job.h"
#include "launch/limits.h"
#include "launch/suppressions.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define GROUP "subject"

GString *mv_service_invitation(const mv_subject *subject, const GString *job) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    mv_subject_write(&(mv_key_group){file, GROUP, NULL}, subject);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    GString *message = g_string_new(NULL);
    mv_job_add(message, "version", MV_VERSION);
    mv_job_add(message, "subject", "%s", text);
    mv_job_add_limits(message);
    mv_job_add_suppressions(message);
    mv_job_add_bytes(message, "job", job->str, job->len);
    return message;
}

typedef struct service {
    mv_mpi_job *mpi;
    int count;
    mv_subject subject;
    mv_workers *workers;
} service;

static void add_replies(GString *message, const char *key, GBytes *replies) {
    if (replies && g_bytes_get_size(replies) > 0)
        mv_job_add_bytes(message, key, g_bytes_get_data(replies, NULL), g_bytes_get_size(replies));
}

static void pass_answer_on(void *context, int worker, const mv_answer *answer) {
    const service *self = context;
    g_autoptr(GString) message = g_string_new(NULL);
    mv_job_add(message, "worker", "%d", worker);
    add_replies(message, "replies", answer->replies);
    add_replies(message, "last-words", answer->last_words);
    if (answer->problem)
        mv_job_add(message, "problem", "%s", answer->problem);
    else if (!answer->replies)
        mv_job_add(message, "status", "%d", answer->wait_status);
    mv_mpi_job_send(self->mpi, 0, message);
}

/* Returns what stands in the way, or NULL. */
static char *read_subject(service *self, const char *version, const char *text) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (strcmp(version, MV_VERSION) != 0 || !g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_NONE, NULL))
        return g_strdup("mpiverse has the version " MV_VERSION);
    self->subject = mv_subject_read(&(mv_key_group){file, GROUP, "the message from rank 0"});
    for (guint i = 0; i < self->subject.sections->len; i++) {
        const mv_job_section *section = mv_section_at(self->subject.sections, i);
        if (access(section->path, R_OK | X_OK) != 0)
            return g_strdup_printf("%s is missing", section->path);
        g_autofree char *digest = mv_digest_of(section->path);
        if (strcmp(digest, section->digest) != 0)
            return g_strdup_printf("%s is another program", section->path);
    }
    if (!g_file_test(self->subject.directory, G_FILE_TEST_IS_DIR))
        return g_strdup_printf("the folder %s is missing", self->subject.directory);
    return NULL;
}

static void hear_rank_0(void *context, int rank, const char *bytes, size_t length) {
    service *self = context;
    mv_field job = mv_field_in(bytes, length, "job"), order = mv_field_in(bytes, length, "order"),
             worker = mv_field_in(bytes, length, "worker");
    if (job.key) {
        g_autoptr(GString) message = g_string_new(NULL);
        g_autofree char *problem = read_subject(self, mv_field_in(bytes, length, "version").value,
                                                mv_field_in(bytes, length, "subject").value);
        if (problem) {
            mv_job_add(message, "problem", "%s", problem);
        } else {
            mv_field memory = mv_field_in(bytes, length, "most-memory"),
                     output = mv_field_in(bytes, length, "most-output");
            mv_set_limits(memory.key ? mv_field_integer(&memory) : 0, output.key ? mv_field_integer(&output) : 0);
            mv_field suppressions = mv_field_in(bytes, length, "suppressions");
            if (suppressions.key)
                mv_suppressions_take("the message from rank 0", suppressions.value);
            self->workers =
                mv_workers_new(&self->subject, g_string_new_len(job.value, (gssize)job.length), self->count);
            mv_job_add(message, "workers", "%d", self->count);
        }
        mv_mpi_job_send(self->mpi, rank, message);
    } else if (self->workers && order.key) {
        mv_workers_order(self->workers, (int)mv_field_integer(&worker), order.value, order.length);
    } else if (self->workers && mv_field_in(bytes, length, "interrupt").key) {
        mv_workers_interrupt(self->workers);
    }
}

void mv_serve(mv_mpi_job *mpi, int count) {
    service self = {.mpi = mpi, .count = count};
    signal(SIGINT, SIG_IGN); /* rank 0 gets it too, and says what to do */
    while (mpi->socket >= 0)
        if (!self.workers || mv_workers_wait(self.workers, 1, mpi->socket, pass_answer_on, &self))
            mv_mpi_job_receive(mpi, hear_rank_0, &self);
    if (self.workers)
        mv_workers_free(self.workers);
}
