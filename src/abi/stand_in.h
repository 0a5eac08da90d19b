/* What a stand-in (see wire/interfaces.h) and mpiverse's library know of each other. */
#ifndef MV_ABI_STAND_IN_H
#define MV_ABI_STAND_IN_H

#include "wire/interfaces.h"

typedef void mv_code(void);

typedef struct mv_stand_in {
    mv_interface interface;
    const char *names; /* of its routes, one after the other; an empty one ends them */
    mv_code **routes;  /* where each MPI_ name leads: to its PMPI_ twin, or to a profiling library */
    mv_code **shells;  /* where each PMPI_ name leads, if the interface is the model's own; or NULL */
    struct mv_stand_in *next;
} mv_stand_in;

#pragma GCC visibility push(default)
/* The constructor of each stand-in calls this. */
void mpiverse_adopt(mv_stand_in *stand_in);
/* A function that only has a name jumps here. */
_Noreturn void mpiverse_refuse(const char *name);
#pragma GCC visibility pop

#endif
