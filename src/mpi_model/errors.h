/* Error classes, the codes that carry a reason with them, and error handlers. */
#ifndef MV_ERRORS_H
#define MV_ERRORS_H

#include "mpi_model/later_constants.h"
#include "mpi_model/translation.h"
#include "mpi_model/world.h"

typedef struct mv_errhandler {
    mv_object object;
    int handle_count; /* how often the program has been given the handle, less how often it has freed it */
    bool fatal;
    mv_kind kind; /* of the objects that its function is for */
    MPI_Comm_errhandler_function *function;
    mv_proxy proxy;               /* an mv_errhandler_proxy */
    void (*destroy)(void *state); /* or NULL; it is skipped unless the proxy's convention is the running rank */
} mv_errhandler;

typedef void mv_errhandler_proxy(const mv_proxy *proxy, MPI_Comm_errhandler_function *function, int handle, int code);

/* MPI_ERRORS_ARE_FATAL, as an object has it that the program has given no handler. */
extern mv_errhandler mv_unset_errhandler;

mv_errhandler *mv_errhandler_builtin(MPI_Errhandler handle);
void mv_errhandler_release(mv_errhandler *handler);

/* A code of that class whose string is `reason`, which it takes over. As in MPICH, it differs from the class, and a
 * rank remembers the reasons of its latest codes only. */
int mv_error_code_new(mv_rank *rank, int error_class, char *reason);
/* The latest code of the rank, if that is of the same class; or else the code itself. */
int mv_error_code_with_reason(const mv_rank *rank, int code);
/* -1 if the code is none. */
int mv_error_class_of(int code);
/* "MPI_ERR_RANK" */
const char *mv_error_class_name(int error_class);
/* "invalid rank" */
const char *mv_error_class_text(int error_class);
/* NULL if there is no more to say than the class does. */
const char *mv_error_reason(const mv_rank *rank, int code);

#endif
