/* A replay in which the ranks' addresses lie apart, as those of processes do.
 *
 * An address becomes an alias (host/aliases.h) as it leaves its rank, and itself again when it comes back. A program
 * can see that, as in a checksum, so all that counts of such a replay is a rank's use of another's alias. In a second
 * form only the addresses in images change, and any error shows that the program depends on where its functions lie. */
#ifndef MV_ADDRESSES_APART_H
#define MV_ADDRESSES_APART_H

#include "host/host.h"
#include "mpi_model/finding.h"
#include "mpi_model/packing.h"
#include "mpi_model/world.h"

/* At the start of a replay. NULL unless it is of this kind. */
const mv_address_filter *mv_apart_begin(void);
/* Rewords the finding of a rank's ending, if that comes of an alias. */
void mv_apart_explain(mv_finding *finding, const mv_rank *rank, const mv_ending *ending);
/* What to report in its place, or NULL. Any other execution keeps its findings. */
const mv_finding *mv_apart_sift(const mv_finding *finding);
/* In such a replay, the running rank has stored the number in a shared window. */
void mv_apart_note_cell(char *cell, uintptr_t number);

#endif
