/* Under audit: the accesses to memory that is in a window. Two race if they overlap, one of them writes, they are not
 * both atomic, and neither was complete before the other began. Without an audit these do nothing. */
#ifndef MV_RACES_H
#define MV_RACES_H

#include "mpi_model/datatype.h"
#include "mpi_model/world.h"

#include <stddef.h>

typedef struct mv_access {
    int rank;
    mv_origin origin; /* MV_FN_NONE for a plain load or store */
    bool writes, is_remote;
    const mv_datatype *unit; /* of an atomic access; otherwise NULL */
    /* Atomic accesses in one queue are explored in every order, unless they have the same commutes_as other than 0. */
    const void *queue;
    int commutes_as;
    bool is_complete;
    int completer, moment;
    bool is_small;     /* it could be to a flag */
    bool watches;      /* a plain access that expects other ranks to write meanwhile */
    bool follows_sync; /* a plain load after MPI_Win_sync */
} mv_access;

/* The rank's memory, or with `is_shared` that of all, is in a window from now on, or no longer. */
void mv_expose(mv_rank *rank, const void *start, size_t bytes, bool is_shared);
void mv_conceal(mv_rank *rank, const void *start, size_t bytes);
/* This part of exposed shared memory is that rank's, which findings then name. */
void mv_note_share(const mv_rank *owner, const void *start, size_t bytes);

/* The running rank starts an access to `data` in the target's memory. NULL without an audit. */
mv_access *mv_access_begin(const mv_access *access, const mv_rank *target, const mv_data *data);
/* It is complete for whatever follows the running rank's present. `access` may be NULL. */
void mv_access_complete(mv_access *access);
/* Does the running rank follow its completion? */
bool mv_access_is_past(const mv_access *access);

/* The running rank uses its own memory, in that call. */
void mv_access_locally(const mv_origin *origin, const mv_data *data, bool writes);
/* The same for a plain load or store, whose instruction precedes `site`. It `watches` if it is atomic, or a volatile
 * load. */
void mv_access_plainly(const void *site, const void *start, size_t bytes, bool writes, bool watches);

#endif
