/* Datatypes as trees. Every derived type has one shape: `repeat` copies, `stride` bytes apart, of a list of blocks.
 * Nothing here takes time or memory in proportion to a count, except moving the data itself. */
#ifndef MV_DATATYPE_H
#define MV_DATATYPE_H

#include "base/alloc.h"
#include "mpi.h"
#include "mpi_model/handles.h"
#include "mpi_model/signature.h"

typedef struct mv_datatype mv_datatype;

/* What walks a tree does so by recursion, on a rank's stack. */
#define MV_DEEPEST_DATATYPE 2000

/* The groups in which the standard allows reductions. */
typedef enum mv_family {
    MV_FAMILY_C_INTEGER = 1,
    MV_FAMILY_INTEGER = 2, /* of Fortran, and MPI_AINT and its kin */
    MV_FAMILY_FLOAT = 4,
    MV_FAMILY_COMPLEX = 8,
    MV_FAMILY_LOGICAL = 16,
    MV_FAMILY_BYTE = 32,
    MV_FAMILY_PAIR = 64,
} mv_family;

/* How a predefined type computes. */
typedef enum mv_number {
    MV_NOT_A_NUMBER,
    MV_I8,
    MV_I16,
    MV_I32,
    MV_I64,
    MV_U8,
    MV_U16,
    MV_U32,
    MV_U64,
    MV_F32,
    MV_F64,
    MV_F80,
    MV_F128,
    MV_C32,
    MV_C64,
    MV_C80,
    MV_C128,
    MV_I16_I32,
    MV_I32_I32,
    MV_I64_I32,
    MV_F32_I32,
    MV_F64_I32,
    MV_F80_I32,
    MV_F32_F32,
    MV_F64_F64,
    MV_NUMBERS
} mv_number;

/* The arrays of numbers that MPI_Type_get_contents fills. */
typedef enum mv_shelf { MV_INTEGERS, MV_ADDRESSES, MV_LARGE_COUNTS, MV_SHELVES } mv_shelf;

/* The arguments that a datatype was made from. */
typedef struct mv_recipe {
    int references;
    int combiner;
    MV_ARRAY(MPI_Count) numbers[MV_SHELVES];
    MV_ARRAY(struct mv_datatype *) types;
} mv_recipe;

typedef struct mv_block {
    MPI_Count length;
    MPI_Aint displacement;
    mv_datatype *type;
} mv_block;

struct mv_datatype {
    mv_object object;
    const char *name; /* only of a predefined type */
    mv_family family;
    mv_number number;
    bool committed;

    MPI_Count size;
    MPI_Aint lb, ub, true_lb, true_ub;
    bool lb_marked, ub_marked; /* the bound comes from a marker, which outranks data in every type built on this one */
    int alignment;
    bool dense; /* one element is the bytes from true_lb to true_ub, in order */
    mv_signature signature;
    const mv_datatype *basic; /* if all elements are of one basic type */
    bool has_packed;          /* holds MPI_PACKED, which matches anything */

    int depth; /* of the tree, with what its recipe holds; 0 for a basic type */
    MPI_Count repeat;
    MPI_Aint stride;
    MPI_Count block_count; /* 0 in a basic type. Blocks without data are left out. */
    mv_block *blocks;
    mv_recipe *recipe; /* NULL in a named type, and in one that the program never sees */
};

/* `count` elements at an address, as a call names them. */
typedef struct mv_data {
    void *address;
    MPI_Count count;
    mv_datatype *type;
} mv_data;

static inline MPI_Aint mv_extent(const mv_datatype *type) {
    return type->ub - type->lb;
}

static inline MPI_Count mv_data_bytes(const mv_data *data) {
    return data->count * data->type->size;
}

/* NULL unless the handle is a predefined type. */
mv_datatype *mv_datatype_builtin(MPI_Datatype handle);
void mv_datatype_release(mv_datatype *type);

/* Constructors return NULL if a size or a bound would not fit in 63 bits. They copy `blocks`. */
mv_datatype *mv_datatype_new(MPI_Count repeat, MPI_Aint stride, const mv_block *blocks, MPI_Count block_count);
/* As above with one repeat, and the extent rounded up to the alignment, as a C struct's is. */
mv_datatype *mv_datatype_new_struct(const mv_block *blocks, MPI_Count block_count);
mv_datatype *mv_datatype_new_resized(mv_datatype *old, MPI_Aint lb, MPI_Aint extent);
/* With the same type map, as committed as the old one, and fit for the same reductions. */
mv_datatype *mv_datatype_new_alike(mv_datatype *old);
/* For the predefined pairs, which live in static storage. `blocks` must outlive the type. */
bool mv_datatype_lay_out(mv_datatype *type, MPI_Count repeat, MPI_Aint stride, mv_block *blocks, MPI_Count block_count);

/* The indices that one dimension of an array selects out of `size`: runs of `run`, `period` apart, from `first` on. */
typedef struct mv_selection {
    MPI_Count size, first, run, period;
} mv_selection;

/* A subarray or a darray. The dimension that varies fastest comes first. */
mv_datatype *mv_datatype_new_array(mv_datatype *element, const mv_selection *dimensions, int count);

#endif
