/* When two uses of a file that conflict are consistent all the same.
 *
 * Through the C library it is enough that one comes before the other. Through MPI that holds only for one handle, or in
 * atomic mode. Otherwise the writer must sync after its write, and the reader must sync after that; opening and closing
 * count as syncs. */
#ifndef MV_CONSISTENCY_H
#define MV_CONSISTENCY_H

#include "checker/files/places.h"

/* A handle's accesses between two syncs. */
typedef struct mv_file_sequence {
    const mv_file_place *begun, *ended; /* the latter is NULL until then */
} mv_file_sequence;

/* What is known of a use that goes through MPI. */
typedef struct mv_mpi_use {
    const void *opening, *handle;     /* only to tell them apart */
    const mv_file_sequence *sequence; /* NULL if it needs no syncs */
    const mv_file_place *completed;   /* NULL until then */
    bool is_blocking, is_atomic;
    bool is_for_all;      /* all members of its opening wait before and after it */
    bool changes_nothing; /* a write that needs no syncs finds its bytes there already */
} mv_mpi_use;

/* NULL if they are consistent. `earlier` has been told first. */
const mv_file_flaw *mv_flaw_between(const mv_file_place *earlier, bool earlier_changes, const mv_file_place *later,
                                    bool later_changes);

#endif
