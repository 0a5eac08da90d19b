/* One execution under the checker: the engine that the model sees. It allows the most that the flags do, since that
 * includes every outcome of stricter rules. */
#ifndef MV_EXECUTION_H
#define MV_EXECUTION_H

#include "checker/settings.h"
#include "host/host.h"

typedef enum mv_execution_end {
    MV_RAN_OUT,   /* no rank can go on */
    MV_CUT_SHORT, /* the search is to stop */
    MV_MERGED,    /* the branch is nothing new; the path ends where that has shown */
    MV_RESTART,   /* the first cancel or revocation has turned up, and the search must start over with more choices */
    MV_AGAIN,     /* it must be run once more, with its uses of files watched or with fewer patterns */
} mv_execution_end;

extern const mv_host_hooks mv_checker_hooks;

/* `is_first` is for the default execution of a search, with nothing injected. */
mv_execution_end mv_execute(bool is_first);

#endif
