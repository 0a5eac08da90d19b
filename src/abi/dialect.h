/* How a binary interface other than MPICH's, in one language, spells handles, constants and statuses. A stand-in holds
 * its dialect, which is generated from a table of facts, since some of the values are addresses of its own. */
#ifndef MV_DIALECT_H
#define MV_DIALECT_H

#include "mpi_model/later_constants.h"
#include "mpi_model/translation.h"

#include <stdint.h>

/* Constants that can stand in one place. generate_stand_ins.py says which belong to each. */
typedef enum mv_set {
    MV_RANKS,
    MV_TAGS,
    MV_ERROR_CLASSES,
    MV_KEYVALS,
    MV_THREAD_LEVELS,
    MV_COMPARISONS,
    MV_SPLIT_TYPES,
    MV_TOPOLOGIES,
    MV_ORDERS,
    MV_DISTRIBUTIONS,
    MV_DISTRIBUTION_ARGUMENTS,
    MV_TYPE_CLASSES,
    MV_COMBINERS,
    MV_FLAVORS,
    MV_MODELS,
    MV_LOCK_TYPES,
    MV_ASSERTIONS, /* these two are bits */
    MV_ACCESS_MODES,
    MV_SEEKS,
    MV_DISPLACEMENTS,
    MV_VERBOSITIES,
    MV_BINDINGS,
    MV_SCOPES,
    MV_VARIABLE_CLASSES,
    MV_SAFETIES,
    MV_SOURCE_ORDERS,
    MV_SETS,
    MV_INDICES = MV_SETS, /* which count from 1 in Fortran */
    MV_NO_SET,            /* which stay as they are */
} mv_set;

/* Special addresses. */
typedef enum mv_mark {
    MV_MARK_BOTTOM,
    MV_MARK_IN_PLACE,
    MV_MARK_BUFFER_AUTOMATIC,
    MV_MARK_STATUS_IGNORE,
    MV_MARK_STATUSES_IGNORE,
    MV_MARK_ERRCODES_IGNORE,
    MV_MARK_ARGV_NULL,
    MV_MARK_ARGVS_NULL,
    MV_MARK_UNWEIGHTED,
    MV_MARK_WEIGHTS_EMPTY,
    MV_MARK_DUP_FN,
    MV_MARK_CONVERSION_FN_NULL,
    MV_MARK_T_PVAR_ALL_HANDLES,
    MV_MARKS,
} mv_mark;

typedef struct mv_constant {
    int native, foreign;
} mv_constant;

typedef struct mv_predefined_handle {
    int native;
    int integer; /* as Fortran and MPI_Comm_toint have it */
    const void *foreign;
} mv_predefined_handle;

enum { MV_KINDS_OF_HANDLES = 16 };

typedef struct mv_dialect {
    mv_header header;
    const char *profile; /* that `run` takes unless it is given one; or NULL */
    size_t status_bytes;
    int last_code;   /* MPI_ERR_LASTCODE */
    int code_offset; /* an error's code is this plus the model's class; if it is 0, the code is the class */
    const void *marks[MV_MARKS];
    /* These lists end with an entry whose native value is INT_MAX. */
    const mv_constant *constants[MV_SETS];
    const mv_predefined_handle *handles[MV_KINDS_OF_HANDLES]; /* by mv_kind; or NULL */
} mv_dialect;

#endif
