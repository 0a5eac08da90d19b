/* Type signatures, and the conversions between bytes and basic elements for data that ends inside a datatype. */
#ifndef MV_SIGNATURE_H
#define MV_SIGNATURE_H

#include "mpi_model/datatype.h"

mv_signature mv_signature_empty(void);
mv_signature mv_signature_of_basic(MPI_Datatype handle);
mv_signature mv_signature_join(mv_signature first, mv_signature second);
mv_signature mv_signature_repeat(mv_signature signature, MPI_Count times);

static inline bool mv_signature_equal(mv_signature a, mv_signature b) {
    return a.elements == b.elements && a.hash == b.hash;
}

/* The signature of the first `bytes` of an endless array of `type`. False if they end inside a basic element. */
bool mv_signature_of_prefix(const mv_datatype *type, MPI_Count bytes, mv_signature *signature);
/* How many bytes the first `elements` basic elements of such an array hold. The type must not be empty. */
MPI_Count mv_bytes_of_elements(const mv_datatype *type, MPI_Count elements);
/* The basic type of one element of such an array. */
const mv_datatype *mv_element_at(const mv_datatype *type, MPI_Count index);
/* Compares the first `bytes` of arrays of two types: the index of the first element that differs, or -1. */
MPI_Count mv_first_mismatch(const mv_datatype *sent, const mv_datatype *received, MPI_Count bytes);

#endif
