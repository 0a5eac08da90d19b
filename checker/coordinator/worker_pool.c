#include "checker/coordinator/worker_pool.h"

#include "checker/coordinator/service.h"
#include "launch/job.h"
#include "support/diagnostics.h"

typedef struct member {
    int rank, index;
    bool has_left;
} member;

struct mv_worker_pool {
    mv_workers *local;
    mv_mpi_job *mpi;
    GArray *members;
    mv_answer_handler *handler;
    void *context;
};

static member *member_at(const mv_worker_pool *pool, int worker) {
    return &g_array_index(pool->members, member, worker);
}

static void enlist(mv_worker_pool *pool, int rank, long count) {
    for (int i = 0; i < count; i++)
        g_array_append_vals(pool->members, &(member){.rank = rank, .index = i}, 1);
}

static void tell_others(const mv_worker_pool *pool, const GString *message) {
    for (int rank = 1; pool->mpi && rank < pool->mpi->size; rank++)
        mv_mpi_job_send(pool->mpi, rank, message);
}

mv_worker_pool *mv_pool_new(const mv_subject *subject, GString *job, int local_count, mv_mpi_job *mpi) {
    mv_worker_pool *pool = g_new(mv_worker_pool, 1);
    *pool = (mv_worker_pool){mv_workers_new(subject, job, local_count), mpi,
                             .members = g_array_new(FALSE, FALSE, sizeof(member))};
    enlist(pool, 0, local_count);
    g_autoptr(GString) invitation = mpi ? mv_service_invitation(subject, job) : NULL;
    tell_others(pool, invitation);
    return pool;
}

int mv_pool_size(const mv_worker_pool *pool) {
    return (int)pool->members->len;
}

int mv_pool_rank_of(const mv_worker_pool *pool, int worker) {
    return member_at(pool, worker)->rank;
}

int mv_pool_index_of(const mv_worker_pool *pool, int worker) {
    return member_at(pool, worker)->index;
}

bool mv_pool_is_there(const mv_worker_pool *pool, int worker) {
    return !member_at(pool, worker)->has_left;
}

void mv_pool_order(mv_worker_pool *pool, int worker, const char *order, size_t length) {
    const member *one = member_at(pool, worker);
    if (one->rank == 0) {
        mv_workers_order(pool->local, worker, order, length);
        return;
    }
    g_autoptr(GString) message = g_string_new(NULL);
    mv_job_add(message, "worker", "%d", one->index);
    mv_job_add_bytes(message, "order", order, length);
    mv_mpi_job_send(pool->mpi, one->rank, message);
}

/* A `rank` of -1 stands for all but this one. */
static void lose(mv_worker_pool *pool, int rank) {
    for (int worker = 0; worker < mv_pool_size(pool); worker++) {
        member *one = member_at(pool, worker);
        if (one->has_left || (rank < 0 ? one->rank == 0 : one->rank != rank))
            continue;
        one->has_left = true;
        pool->handler(pool->context, worker, &(mv_answer){0});
    }
}

static GBytes *bytes_of(const mv_field *field) {
    return field->key ? g_bytes_new(field->value, field->length) : NULL;
}

static void hear_rank(void *context, int rank, const char *bytes, size_t length) {
    mv_worker_pool *pool = context;
    mv_field count = mv_field_in(bytes, length, "workers"), problem = mv_field_in(bytes, length, "problem"),
             index = mv_field_in(bytes, length, "worker"), replies = mv_field_in(bytes, length, "replies"),
             status = mv_field_in(bytes, length, "status"), said = mv_field_in(bytes, length, "last-words");
    if (count.key)
        enlist(pool, rank, mv_field_integer(&count));
    if (problem.key || length == 0) {
        mv_warn("the search goes on without rank %d, where %s", rank,
                problem.key ? problem.value : "mpiverse has ended");
        lose(pool, rank);
    }
    for (int worker = 0; index.key && worker < mv_pool_size(pool); worker++) {
        const member *one = member_at(pool, worker);
        if (one->rank != rank || one->index != mv_field_integer(&index) || one->has_left)
            continue;
        g_autoptr(GBytes) whole = bytes_of(&replies), last_words = bytes_of(&said);
        pool->handler(pool->context, worker,
                      &(mv_answer){whole, status.key ? (int)mv_field_integer(&status) : 0, last_words, NULL});
    }
}

void mv_pool_wait(mv_worker_pool *pool, double seconds, mv_answer_handler *handler, void *context) {
    if (!mv_workers_wait(pool->local, seconds, pool->mpi ? pool->mpi->socket : -1, handler, context) || !pool->mpi)
        return;
    pool->handler = handler;
    pool->context = context;
    mv_mpi_job_receive(pool->mpi, hear_rank, pool);
    if (pool->mpi->socket < 0) {
        mv_warn("the MPI job is lost; the search goes on with the workers of rank 0");
        lose(pool, -1);
    }
}

void mv_pool_interrupt(mv_worker_pool *pool) {
    g_autoptr(GString) message = g_string_new(NULL);
    mv_job_add(message, "interrupt", "1");
    tell_others(pool, message);
    mv_workers_interrupt(pool->local);
}

void mv_pool_free(mv_worker_pool *pool) {
    mv_workers_free(pool->local);
    g_array_unref(pool->members);
    g_free(pool);
}
