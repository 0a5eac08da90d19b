/* MPICH's Fortran library, or Open MPI's for mpi_f08, stands between a program and each of its calls. Reports, and all
 * that tells one call from another by its place, need the place in the program. */
#ifndef MV_BINDINGS_H
#define MV_BINDINGS_H

#include "host/side_stack.h"

#include <stdbool.h>
#include <stdint.h>

/* Where that library lies; empty if the program has none. */
extern struct mv_bindings {
    uintptr_t low, bytes;
    bool has_fortran; /* the program may call MPI from Fortran, with such a library or without */
} mv_bindings;

void mv_bindings_prepare(void);
/* `stack` points just above a return address in the library. Gives the next one up that lies outside it. */
const void *mv_caller_of_bindings(const void *stack);

static inline bool mv_is_in_bindings(const void *address) {
    return (uintptr_t)address - mv_bindings.low < mv_bindings.bytes;
}

/* The return address of the program's call that has led to the current function. */
#define MV_SITE_IN_PROGRAM()                                                                                         \
    (mv_is_in_bindings(__builtin_return_address(0)) ? mv_on_side_stack(__builtin_dwarf_cfa(), mv_caller_of_bindings) \
                                                    : __builtin_return_address(0))

#endif
