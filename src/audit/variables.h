/* For findings that name a variable of the program's. */
#ifndef MV_AUDIT_VARIABLES_H
#define MV_AUDIT_VARIABLES_H

#include "mpi_model/finding.h"
#include "wire/catalogue.h"

/* What the running rank calls the memory there now: a global, a variable of a live frame, or a pointer to a block of
 * the heap. NULL if that is not known. The result lasts for ever. */
const mv_declaration *mv_variable_at(const void *address);
const char *mv_variable_name(const mv_declaration *variable);
/* Adds the line that declares it, as an aside. `variable` may be NULL. */
void mv_finding_declared(mv_finding *finding, int rank, const mv_declaration *variable);

#endif
