/* Tells a read that polls from one that relies on what it finds. The code that follows is emulated with the value
 * unknown. A read polls if a branch then goes either way, and one way leads back to the same read of the same place. */
#ifndef MV_POLLING_H
#define MV_POLLING_H

#include "host/emulator.h"

typedef enum mv_polling {
    MV_DOES_NOT_POLL,
    MV_MAY_POLL,
    MV_POLLS,
    MV_DROPS_VALUE, /* a call has fetched it, and the program ends without a look at it */
} mv_polling;

typedef struct mv_read {
    uintptr_t low; /* where the value is */
    int bytes;
    bool is_floating;
    /* Either the instruction that loads it, which comes before any jump; or the return address of a call that has
     * fetched it, and that call's fourth and fifth arguments, which Fortran passes by reference. */
    uintptr_t instruction, site;
    int64_t arguments[2];
} mv_read;

typedef struct mv_examination {
    mv_polling polling;
    long steps;      /* instructions that were emulated */
    bool is_callers; /* the function returns before any branch, so another caller may do otherwise */
} mv_examination;

mv_examination mv_examine_read(const mv_machine *start, const mv_read *read);

#endif
