/* All the workers of a search, numbered as they turn up: first those of this launcher, and then those of the other
 * ranks of an MPI job. */
#ifndef MV_COORDINATOR_WORKER_POOL_H
#define MV_COORDINATOR_WORKER_POOL_H

#include "checker/coordinator/mpi_job.h"
#include "checker/coordinator/workers.h"

typedef struct mv_worker_pool mv_worker_pool;

/* `mpi` may be NULL. With it, the subject needs its digest. */
mv_worker_pool *mv_pool_new(const mv_subject *subject, GString *job, int local_count, mv_mpi_job *mpi);
int mv_pool_size(const mv_worker_pool *pool);
int mv_pool_rank_of(const mv_worker_pool *pool, int worker);
/* Among the workers of its rank. */
int mv_pool_index_of(const mv_worker_pool *pool, int worker);
/* False once its rank has left. */
bool mv_pool_is_there(const mv_worker_pool *pool, int worker);
/* These are as in workers.h. */
void mv_pool_order(mv_worker_pool *pool, int worker, const char *order, size_t length);
void mv_pool_wait(mv_worker_pool *pool, double seconds, mv_answer_handler *handler, void *context);
void mv_pool_interrupt(mv_worker_pool *pool);
void mv_pool_free(mv_worker_pool *pool);

#endif
