/* The checker as the model and the host see it. It allows the most that the flags do, since that includes every outcome
 * of stricter rules. */
#ifndef MV_CHECKER_DRIVER_H
#define MV_CHECKER_DRIVER_H

#include "checker/settings.h"
#include "host/host.h"
#include "mpi_model/driver.h"
#include "mpi_model/observer.h"

typedef enum mv_execution_end {
    MV_RAN_OUT,   /* no rank can go on */
    MV_CUT_SHORT, /* the search is to stop */
    MV_MERGED,    /* the branch is nothing new; the path ends where that has shown */
    MV_RESTART,   /* the first cancel or revocation has turned up, and the search must start over with more choices */
    MV_AGAIN,     /* it must be run once more, with its uses of files watched or with fewer patterns */
} mv_execution_end;

extern const mv_driver mv_checker_driver;
extern const mv_observer mv_checker_observer;
extern const mv_host_hooks mv_checker_hooks;
/* Why a rank has given the execution up; MV_RAN_OUT while none has. */
extern mv_execution_end mv_abandoned;

/* Whether the execution can do without the past that no choice concerns any more. */
bool mv_may_forget(void);

#endif
