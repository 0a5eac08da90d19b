/* Memory of the program's that is in a window. MPI lets it go only after MPI_Win_free or MPI_Win_detach. To free it
 * earlier is an error if another rank could still access it, and otherwise a warning: MPICH's own tests do that. */
#ifndef MV_LENT_WINDOWS_H
#define MV_LENT_WINDOWS_H

#include "audit/loans.h"
#include "rma/access.h"

/* At the start of an execution. */
void mv_lent_windows_begin(void);
bool mv_has_lent_windows(const mv_rank *rank);
/* These are for the running rank. */
void mv_window_lend(const void *start, size_t bytes);
void mv_window_take_back(const void *start, size_t bytes);
void mv_lent_windows_at_access(const mv_access *access, const mv_rank *target, const mv_data *data);
bool mv_lent_windows_meet(mv_byte_range range);
void mv_lent_windows_lose(mv_byte_range range, const mv_departure *loss, bool is_silent);

#endif
