/* One execution under the checker: starts the ranks, runs them in turn, and ends their standstills. */
#ifndef MV_EXECUTION_H
#define MV_EXECUTION_H

#include "checker/explore/driver.h"

/* `is_first` is for the default execution of a search, with nothing injected. */
mv_execution_end mv_execute(bool is_first);

#endif
