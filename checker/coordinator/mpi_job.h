/* This launcher as a rank of a real MPI job. A child process, the MPI relay, is linked with that MPI and passes
 * messages on, so that neither the launcher nor the program that is checked ever sees the library. */
#ifndef MV_MPI_JOB_H
#define MV_MPI_JOB_H

#include <glib.h>
#include <stdbool.h>

typedef struct mv_mpi_job {
    int rank, size;
    int socket; /* to wait for; -1 once the relay is gone */
    GPid relay;
    GString *unread;
} mv_mpi_job;

typedef void mv_message_handler(void *context, int sender, const char *bytes, size_t length);

/* Also takes what mpiexec has passed on out of the environment, and out of the sight of children. The job ends when
 * rank 0 exits. */
mv_mpi_job *mv_mpi_job_join(void);
void mv_mpi_job_send(mv_mpi_job *job, int rank, const GString *message);
/* When the socket has input. */
void mv_mpi_job_receive(mv_mpi_job *job, mv_message_handler *handler, void *context);

#endif
