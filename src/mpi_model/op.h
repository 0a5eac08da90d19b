/* Reductions, applied to packed data. */
#ifndef MV_OP_H
#define MV_OP_H

#include "mpi_model/datatype.h"
#include "mpi_model/translation.h"
#include "mpi_model/world.h"

typedef struct mv_op {
    mv_object object;
    const char *name;  /* only of a predefined op */
    unsigned families; /* the mv_family bits that a predefined op works on */
    bool commutes;
    MPI_User_function *function;
    MPI_User_function_c *large_function;
    mv_proxy proxy;               /* an mv_op_proxy */
    void (*destroy)(void *state); /* or NULL; it is skipped unless the proxy's convention is the running rank */
} mv_op;

typedef void mv_op_proxy(const mv_op *op, void *in, void *inout, MPI_Count count, MPI_Datatype type);

/* NULL unless the handle is a predefined op. */
mv_op *mv_op_builtin(MPI_Op handle);
void mv_op_release(mv_op *op);
/* Rounding, a NaN or a user's function can make a result depend on the order in which operands are combined. */
bool mv_op_order_may_matter(const mv_op *op, const mv_datatype *type);
/* inout = in op inout, element by element. A user's function runs as `rank`, on data in the type's own layout. */
void mv_op_apply(const mv_op *op, mv_rank *rank, mv_datatype *type, const void *in, void *inout, MPI_Count count);
/* The same for a predefined op, which must be defined for `number`. */
void mv_op_apply_builtin(MPI_Op op, mv_number number, const void *in, void *inout, MPI_Count count);

#endif
