/* All the workers of a search, numbered as they turn up: first those of this launcher, and then those of the other
 * ranks of an MPI job. */
#ifndef MV_CREW_H
#define MV_CREW_H

#include "cli/search/mpi_job.h"
#include "cli/search/workers.h"

typedef struct mv_crew mv_crew;

/* `mpi` may be NULL. With it, the subject needs its digest. */
mv_crew *mv_crew_new(const mv_subject *subject, GString *job, int local_count, mv_mpi_job *mpi);
int mv_crew_size(const mv_crew *crew);
int mv_crew_rank_of(const mv_crew *crew, int worker);
/* Among the workers of its rank. */
int mv_crew_index_of(const mv_crew *crew, int worker);
/* False once its rank has left. */
bool mv_crew_is_there(const mv_crew *crew, int worker);
/* These are as in workers.h. */
void mv_crew_order(mv_crew *crew, int worker, const char *order, size_t length);
void mv_crew_wait(mv_crew *crew, double seconds, mv_answer_handler *handler, void *context);
void mv_crew_interrupt(mv_crew *crew);
void mv_crew_free(mv_crew *crew);

#endif
