/* What a program sees of the machine, by the traits that the driver has given it. */
#ifndef MV_MACHINE_H
#define MV_MACHINE_H

#include "mpi_model/traits.h"

/* The way of a trait that the program is about to see, of which the first `ways` differ for it. */
int mv_trait_shown(mv_trait trait, int ways);

/* An index into the setup's host_names. The first does not count as showing it to the program. */
int mv_node_of(int rank);
int mv_node_shown(int rank);
const char *mv_node_name(int rank);

/* Which of `size` ranks gets the new rank `position`. */
int mv_rank_numbered(int position, int size, int numbering);

#endif
