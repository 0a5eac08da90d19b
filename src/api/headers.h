/* The limits and the version that the caller has been built with. */
#ifndef MV_API_HEADERS_H
#define MV_API_HEADERS_H

#include "mpi_model/call.h"

const mv_header *mv_header_of(const mv_call *call);
/* The same, but with the right version for a caller of a later MPICH, which takes a look at the file system. */
const mv_header *mv_exact_header_of(const mv_call *call);
/* Whether it may count on what MPI 4.1 allows. */
static inline bool mv_has_mpi_4_1(const mv_call *call) {
    const mv_header *header = mv_exact_header_of(call);
    return 10 * header->version + header->subversion >= 41;
}

#endif
