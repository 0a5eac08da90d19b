/* Memory of the program's that an argument of a call names. */
#ifndef MV_MEMORY_ARGUMENT_H
#define MV_MEMORY_ARGUMENT_H

#include "mpi_model/datatype.h"

typedef enum mv_purpose {
    MV_FOR_DATA,
    MV_FOR_A_RECEIVE, /* which may get less */
    MV_FOR_AN_ORDER,  /* as in MPI_MAX, where the sign matters */
    MV_FOR_A_LIMIT,   /* all that the call could use, of which it uses a known part */
} mv_purpose;

typedef struct mv_memory_argument {
    const char *name;
    mv_data data;                   /* MPI_BYTE, if the call gives it no datatype */
    const struct mv_layout *pieces; /* in its place; or NULL */
    size_t item_bytes;              /* of an array of counts, handles or statuses; or 0 */
    mv_purpose purpose;
} mv_memory_argument;

#endif
