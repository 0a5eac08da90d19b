/* Memory that was never set may be copied and sent, and even reduced if the result is not used. So this reports
 * nothing, and only explains the errors that others find. */
#ifndef MV_UNSET_MEMORY_H
#define MV_UNSET_MEMORY_H

#include "mpi_model/finding.h"

/* The notes and places to add to an error, if any. */
const mv_finding *mv_aside_on_unset_memory(const mv_finding *finding);
/* False unless a reduction has been given the pattern. The place is an aside. */
bool mv_find_unset_operand(mv_location *place);

#endif
