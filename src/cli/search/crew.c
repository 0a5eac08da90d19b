#include "cli/search/crew.h"

#include "cli/search/service.h"
#include "launch/job.h"
#include "support/diagnostics.h"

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

mv_crew *mv_crew_new(const mv_subject *subject, GString *job, int local_count, mv_mpi_job *mpi) {
    mv_crew *crew = g_new(mv_crew, 1);
    *crew =
        (mv_crew){mv_workers_new(subject, job, local_count), mpi, .members = g_array_new(FALSE, FALSE, sizeof(member))};
    enlist(crew, 0, local_count);
    g_autoptr(GString) invitation = mpi ? mv_service_invitation(subject, job) : NULL;
    tell_others(crew, invitation);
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
    mv_field count = mv_field_in(bytes, length, "workers"), problem = mv_field_in(bytes, length, "problem"),
             index = mv_field_in(bytes, length, "worker"), replies = mv_field_in(bytes, length, "replies"),
             status = mv_field_in(bytes, length, "status"), said = mv_field_in(bytes, length, "last-words");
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
