/* Conversions between bytes and basic elements, for data that ends inside a datatype. */
#ifndef MV_ELEMENTS_H
#define MV_ELEMENTS_H

#include "mpi_model/datatype.h"

/* The signature of the first `bytes` of an endless array of `type`. False if they end inside a basic element. */
bool mv_signature_of_prefix(const mv_datatype *type, MPI_Count bytes, mv_signature *signature);
/* How many bytes the first `elements` basic elements of such an array hold. The type must not be empty. */
MPI_Count mv_bytes_of_elements(const mv_datatype *type, MPI_Count elements);
/* The basic type of one element of such an array. */
const mv_datatype *mv_element_at(const mv_datatype *type, MPI_Count index);
/* Compares the first `bytes` of arrays of two types: the index of the first element that differs, or -1. */
MPI_Count mv_first_mismatch(const mv_datatype *sent, const mv_datatype *received, MPI_Count bytes);
/* Whether none does, where only the signature of the sent bytes is known. */
bool mv_signature_fits(mv_signature sent, MPI_Count bytes, const mv_datatype *received);

#endif
