/* Ordered sets of processes. A group never changes, so all ranks share one copy of a communicator's; one whose members
 * are evenly spaced takes constant memory. A process is named by its rank in the first MPI_COMM_WORLD, or by a later
 * number if it was spawned. Far higher numbers name endpoints, each of which belongs to a process. */
#ifndef MV_GROUP_H
#define MV_GROUP_H

#include "base/map.h"

#include <stdbool.h>

enum { MV_FIRST_ENDPOINT = 1 << 24 };

typedef struct mv_group {
    int references;
    int size;
    int first, step; /* the members, unless they are listed */
    int *listed;
    mv_map positions; /* from process to its entry in `listed`; filled when first needed */
} mv_group;

mv_group *mv_group_new_range(int first, int step, int size);
/* Takes over `processes`, which came from mv_alloc. */
mv_group *mv_group_new(int *processes, int size);
mv_group *mv_group_retain(mv_group *group);
void mv_group_release(mv_group *group);

static inline int mv_group_process(const mv_group *group, int rank) {
    return group->listed ? group->listed[rank] : group->first + rank * group->step;
}

/* MPI_UNDEFINED for a process that is no member. */
int mv_group_rank(mv_group *group, int process);
/* The process itself, or the one that has the endpoint. */
int mv_process_of(int identity);
/* As itself, or through an endpoint. */
bool mv_group_has_process(mv_group *group, int process);
/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int mv_group_compare(mv_group *a, mv_group *b);
mv_group *mv_group_union(mv_group *a, mv_group *b);
mv_group *mv_group_intersection(mv_group *a, mv_group *b);
mv_group *mv_group_difference(mv_group *a, mv_group *b);

#endif
