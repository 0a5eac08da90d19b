/* Runs a search: hands units of work to the workers, enters their results in the progress, and minds the budget. */
#ifndef MV_COORDINATOR_H
#define MV_COORDINATOR_H

#include "checker/coordinator/exploration.h"
#include "checker/coordinator/mpi_job.h"

typedef struct mv_search_order {
    const mv_subject *subject;
    GString *job;
    mv_progress *progress; /* to go on from */
    double timeout;
    long most_executions; /* further ones; 0 for any number */
    int workers;          /* on this machine */
    mv_mpi_job *mpi;      /* NULL, or a job whose other ranks have more */
    bool shows_progress;
    /* If it is not NULL, it is called now and then, and last where a search stops that could go on. */
    void (*save)(void *context, const mv_progress *progress);
    void *context;
} mv_search_order;

mv_exploration mv_coordinate(const mv_search_order *order);

#endif
