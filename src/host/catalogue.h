/* The library's side of the catalogue of variables; see wire/catalogue.h. What it returns lasts for ever. */
#ifndef MV_HOST_CATALOGUE_H
#define MV_HOST_CATALOGUE_H

#include "wire/catalogue.h"

#include <stdbool.h>

extern const char *mv_catalogue;

#define MV_IN_CATALOGUE(type, ref) ((const type *)(mv_catalogue + (ref)))

/* Maps the file and closes it. Questions go to `replies`. Without this call, nothing is known. */
void mv_catalogue_open(int file, int replies, const char *executable);

typedef struct mv_known_site {
    uintptr_t return_address, bias;
    const mv_site *site; /* NULL if its frame is not understood */
    bool is_of_mpi;      /* in mpiverse, or in MPICH's Fortran library */
} mv_known_site;

/* The first time, these wait for the launcher, so call them on the side stack. */
mv_known_site mv_catalogue_site(uintptr_t return_address);
/* The global or thread-local variable around that address, and where it starts; or NULL. `site` is that of the call
 * that uses it. */
const mv_variable *mv_catalogue_global(uintptr_t address, uintptr_t site, uintptr_t *start);
/* The bare answer about an address of the program's code. */
mv_ref mv_catalogue_about(mv_topic topic, uintptr_t address);
/* The answer to a question that has been sent. */
mv_ref mv_catalogue_await(uint64_t key);

#endif
