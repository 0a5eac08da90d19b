/* What a stand-in (see wire/interfaces.h) and mpiverse's library know of each other. */
#ifndef MV_ABI_STAND_IN_H
#define MV_ABI_STAND_IN_H

#include "abi/dialect.h"
#include "mpi_model/handles.h"

typedef void mv_code(void);

typedef struct mv_stand_in {
    const char *names;         /* of its routes, one after the other; an empty one ends them */
    mv_code **routes;          /* where each MPI_ name leads: to its PMPI_ twin, or to a profiling library */
    mv_code **shells;          /* where each PMPI_ name leads, if the interface is the model's own; or NULL */
    const mv_dialect *dialect; /* otherwise */
    struct mv_stand_in *next;
} mv_stand_in;

/* In a stand-in that has one. */
extern const mv_dialect mv_own_dialect __attribute__((visibility("hidden")));

/* A stand-in is not linked with the library, whose other symbols the static linker is not to see. */
#define MV_FOR_STAND_INS __attribute__((weak, visibility("default")))

/* The constructor of each stand-in calls this. */
MV_FOR_STAND_INS void mpiverse_adopt(mv_stand_in *stand_in);
/* A function that only has a name jumps here. */
MV_FOR_STAND_INS _Noreturn void mpiverse_refuse(const char *name);
/* Gives the function of an op or an error handler one more argument. */
MV_FOR_STAND_INS void mpiverse_pass_to_callback(unsigned handle, void *argument);
/* Names the function of MPI_ERRORS_THROW_EXCEPTIONS. */
MV_FOR_STAND_INS void mpiverse_throw_through(const mv_dialect *dialect, MPI_Comm_errhandler_function *function);

#endif
