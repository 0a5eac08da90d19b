/* A message between ranks is a few fields. Rank 0 sends "version", "subject" and "job" once; then "worker" and "order";
 * or "interrupt". The others send "workers"; then "worker" and either "replies", or "status" and "last-words"; or
 * "problem". */
#include "cli/search/crew.h"

#include "cli/base/diagnostics.h"
#include "cli/launch/launch.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define GROUP "subject"

/* Its key is NULL if there is none. */
static mv_field field_in(const char *bytes, size_t length, const char *key) {
    const char *end = bytes + length;
    for (mv_field field; mv_wire_next(&bytes, end, &field);)
        if (mv_field_is(&field, key))
            return field;
    return (mv_field){0};
}

typedef struct member {
    int rank, index;
    bool has_left;
} member;

struct mv_crew {
    mv_workers *local;
    mv_mpi_job *mpi;
    GArray *members;
    mv_answer_handler *handler;
    void *context;
};

static member *member_at(const mv_crew *crew, int worker) {
    return &g_array_index(crew->members, member, worker);
}

static void enlist(mv_crew *crew, int rank, long count) {
    for (int i = 0; i < count; i++)
        g_array_append_vals(crew->members, &(member){.rank = rank, .index = i}, 1);
}

static void tell_others(const mv_crew *crew, const GString *message) {
    for (int rank = 1; crew->mpi && rank < crew->mpi->size; rank++)
        mv_mpi_job_send(crew->mpi, rank, message);
}

static void invite(const mv_crew *crew, const mv_subject *subject, const GString *job) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    mv_subject_write(&(mv_key_group){file, GROUP, NULL}, subject, G_MAXSIZE);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    g_autoptr(GString) message = g_string_new(NULL);
    mv_job_add(message, "version", MV_VERSION);
    mv_job_add(message, "subject", "%s", text);
    mv_job_add_bytes(message, "job", job->str, job->len);
    tell_others(crew, message);
}

mv_crew *mv_crew_new(const mv_subject *subject, GString *job, int local_count, mv_mpi_job *mpi) {
    mv_crew *crew = g_new(mv_crew, 1);
    *crew =
        (mv_crew){mv_workers_new(subject, job, local_count), mpi, .members = g_array_new(FALSE, FALSE, sizeof(member))};
    enlist(crew, 0, local_count);
    if (mpi)
        invite(crew, subject, job);
    return crew;
}

int mv_crew_size(const mv_crew *crew) {
    return (int)crew->members->len;
}

int mv_crew_rank_of(const mv_crew *crew, int worker) {
    return member_at(crew, worker)->rank;
}

int mv_crew_index_of(const mv_crew *crew, int worker) {
    return member_at(crew, worker)->index;
}

bool mv_crew_is_there(const mv_crew *crew, int worker) {
    return !member_at(crew, worker)->has_left;
}

void mv_crew_order(mv_crew *crew, int worker, const char *order, size_t length) {
    const member *one = member_at(crew, worker);
    if (one->rank == 0) {
        mv_workers_order(crew->local, worker, order, length);
        return;
    }
    g_autoptr(GString) message = g_string_new(NULL);
    mv_job_add(message, "worker", "%d", one->index);
    mv_job_add_bytes(message, "order", order, length);
    mv_mpi_job_send(crew->mpi, one->rank, message);
}

/* A `rank` of -1 stands for all but this one. */
static void lose(mv_crew *crew, int rank) {
    for (int worker = 0; worker < mv_crew_size(crew); worker++) {
        member *one = member_at(crew, worker);
        if (one->has_left || (rank < 0 ? one->rank == 0 : one->rank != rank))
            continue;
        one->has_left = true;
        crew->handler(crew->context, worker, &(mv_answer){0});
    }
}

static GBytes *bytes_of(const mv_field *field) {
    return field->key ? g_bytes_new(field->value, field->length) : NULL;
}

static void hear_rank(void *context, int rank, const char *bytes, size_t length) {
    mv_crew *crew = context;
    mv_field count = field_in(bytes, length, "workers"), problem = field_in(bytes, length, "problem"),
             index = field_in(bytes, length, "worker"), replies = field_in(bytes, length, "replies"),
             status = field_in(bytes, length, "status"), said = field_in(bytes, length, "last-words");
    if (count.key)
        enlist(crew, rank, mv_field_integer(&count));
    if (problem.key || length == 0) {
        mv_warn("the search goes on without rank %d, where %s", rank,
                problem.key ? problem.value : "mpiverse has ended");
        lose(crew, rank);
    }
    for (int worker = 0; index.key && worker < mv_crew_size(crew); worker++) {
        const member *one = member_at(crew, worker);
        if (one->rank != rank || one->index != mv_field_integer(&index) || one->has_left)
            continue;
        g_autoptr(GBytes) whole = bytes_of(&replies), last_words = bytes_of(&said);
        crew->handler(crew->context, worker,
                      &(mv_answer){whole, status.key ? (int)mv_field_integer(&status) : 0, last_words, NULL});
    }
}

void mv_crew_wait(mv_crew *crew, double seconds, mv_answer_handler *handler, void *context) {
    if (!mv_workers_wait(crew->local, seconds, crew->mpi ? crew->mpi->socket : -1, handler, context) || !crew->mpi)
        return;
    crew->handler = handler;
    crew->context = context;
    mv_mpi_job_receive(crew->mpi, hear_rank, crew);
    if (crew->mpi->socket < 0) {
        mv_warn("the MPI job is lost; the search goes on with the workers of rank 0");
        lose(crew, -1);
    }
}

void mv_crew_interrupt(mv_crew *crew) {
    g_autoptr(GString) message = g_string_new(NULL);
    mv_job_add(message, "interrupt", "1");
    tell_others(crew, message);
    mv_workers_interrupt(crew->local);
}

void mv_crew_free(mv_crew *crew) {
    mv_workers_free(crew->local);
    g_array_unref(crew->members);
    g_free(crew);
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
    if (access(self->subject.path, R_OK | X_OK) != 0)
        return g_strdup_printf("%s is missing", self->subject.path);
    if (!g_file_test(self->subject.directory, G_FILE_TEST_IS_DIR))
        return g_strdup_printf("the folder %s is missing", self->subject.directory);
    g_autofree char *digest = mv_digest_of(self->subject.path);
    return strcmp(digest, self->subject.digest) == 0 ? NULL
                                                     : g_strdup_printf("%s is another program", self->subject.path);
}

static void hear_rank_0(void *context, int rank, const char *bytes, size_t length) {
    service *self = context;
    mv_field job = field_in(bytes, length, "job"), order = field_in(bytes, length, "order"),
             worker = field_in(bytes, length, "worker");
    if (job.key) {
        g_autoptr(GString) message = g_string_new(NULL);
        g_autofree char *problem =
            read_subject(self, field_in(bytes, length, "version").value, field_in(bytes, length, "subject").value);
        if (problem) {
            mv_job_add(message, "problem", "%s", problem);
        } else {
            self->workers =
                mv_workers_new(&self->subject, g_string_new_len(job.value, (gssize)job.length), self->count);
            mv_job_add(message, "workers", "%d", self->count);
        }
        mv_mpi_job_send(self->mpi, rank, message);
    } else if (self->workers && order.key) {
        mv_workers_order(self->workers, (int)mv_field_integer(&worker), order.value, order.length);
    } else if (self->workers && field_in(bytes, length, "interrupt").key) {
        mv_workers_interrupt(self->workers);
    }
}

void mv_crew_serve(mv_mpi_job *mpi, int count) {
    service self = {.mpi = mpi, .count = count};
    signal(SIGINT, SIG_IGN); /* rank 0 gets it too, and says what to do */
    while (mpi->socket >= 0)
        if (!self.workers || mv_workers_wait(self.workers, 1, mpi->socket, pass_answer_on, &self))
            mv_mpi_job_receive(mpi, hear_rank_0, &self);
    if (self.workers)
        mv_workers_free(self.workers);
}
