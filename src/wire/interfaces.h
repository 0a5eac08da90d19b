/* The binary interfaces of MPI, and the names under which programs ask for them.
 *
 * mpiverse's library exports no MPI call. A *stand-in* does: a small library with the name and the symbols of a real
 * one, which only jumps into mpiverse's. */
#ifndef MV_INTERFACES_H
#define MV_INTERFACES_H

#define MV_CORE_LIBRARY "libmpiverse.so"

typedef enum mv_interface { MV_NO_INTERFACE, MV_MPICH, MV_OPEN_MPI, MV_STANDARD_ABI, MV_INTERFACES } mv_interface;

typedef struct mv_stand_in_file {
    const char *name; /* in the folder of mpiverse's library */
    mv_interface interface;
    const struct mv_stand_in_file *partner; /* to preload with it, since the real one would not load; or NULL */
} mv_stand_in_file;

/* For a soname or a path. NULL unless it names an MPI library that has a stand-in. */
const mv_stand_in_file *mv_stand_in_named(const char *library);
/* Goes through them from 0 on, some more than once, and then gives NULL. */
const mv_stand_in_file *mv_stand_in_at(int index);
/* The same, but also for a real library for another language, which stays, and calls the stand-in. */
const mv_stand_in_file *mv_stand_in_under(const char *library);
/* Of an interface's C library. */
const mv_stand_in_file *mv_stand_in_of(mv_interface interface);
/* As the object of "built with". */
const char *mv_interface_name(mv_interface interface);

#endif
