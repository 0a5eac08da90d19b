/* Leaves the user's files as one run of a verified program would. */
#ifndef MV_FINAL_FILES_H
#define MV_FINAL_FILES_H

#include "checker/coordinator/exploration.h"

/* That run is the search's first execution. If it `may_lie_elsewhere`, in an earlier command or on another machine, it
 * is repeated; and should that fail, the result is no longer verified. */
void mv_leave_files(const mv_subject *subject, mv_exploration *result, bool may_lie_elsewhere);

#endif
