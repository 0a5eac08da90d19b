/* Holds the basic elements of a datatype against the layout of a type of the program's. */
#ifndef MV_AUDIT_SHAPES_H
#define MV_AUDIT_SHAPES_H

#include "host/catalogue.h"
#include "mpi_model/datatype.h"

/* From the least to the worst. */
typedef enum mv_degree {
    MV_AGREES,
    MV_OTHER_SIGN, /* or a truth value for an integer: the bits arrive intact */
    MV_OTHER_SIZE, /* of integer, or of floating-point number */
    MV_OTHER_CLASS,
    MV_MISPLACED,     /* it starts within a number, or in padding */
    MV_LEAVES_MEMBER, /* the types agree, but the data runs from `member`, which is `found`, into part of another */
} mv_degree;

typedef struct mv_discord {
    mv_degree degree;
    const mv_datatype *element;
    uint64_t offset;       /* of the element */
    const mv_shape *found; /* NULL for padding */
    mv_ref member;         /* the name of the innermost, or 0 */
} mv_discord;

/* Memory that holds one shape, or as many of it as fit. */
typedef struct mv_shaped {
    const mv_shape *shape;
    uintptr_t start, end; /* elements that begin elsewhere are not looked at */
    bool is_whole;        /* it is known to end there */
} mv_shaped;

static inline bool mv_shape_is_number(const mv_shape *shape) {
    return shape->kind != MV_SHAPE_OPAQUE && shape->kind < MV_SHAPE_ARRAY;
}

/* Past all levels of arrays. */
const mv_shape *mv_innermost_shape(const mv_shape *shape);
/* MPI_BYTE or MPI_PACKED alone, which describe anything. */
bool mv_is_untyped(const mv_datatype *type);
/* The worst among the data's first elements; a repetition that has agreed a few times is taken to go on so. */
mv_discord mv_compare_with_shape(const mv_data *data, const mv_shaped *memory);

#endif
