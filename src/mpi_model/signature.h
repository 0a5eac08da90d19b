/* Type signatures, which are compared by their hashes. */
#ifndef MV_SIGNATURE_H
#define MV_SIGNATURE_H

#include "mpi.h"

#include <stdbool.h>
#include <stdint.h>

/* The sequence of basic types in some data, hashed so that sequences can be joined and repeated cheaply. */
typedef struct mv_signature {
    MPI_Count elements;
    uint64_t hash, shift;
} mv_signature;

mv_signature mv_signature_empty(void);
mv_signature mv_signature_of_basic(MPI_Datatype handle);
mv_signature mv_signature_join(mv_signature first, mv_signature second);
mv_signature mv_signature_repeat(mv_signature signature, MPI_Count times);

static inline bool mv_signature_equal(mv_signature a, mv_signature b) {
    return a.elements == b.elements && a.hash == b.hash;
}

#endif
