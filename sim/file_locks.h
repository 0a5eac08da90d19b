/* Under `run` the lock of a file goes to the ranks in the order in which they have asked, and takes no time. */
#ifndef MV_SIM_FILE_LOCKS_H
#define MV_SIM_FILE_LOCKS_H

#include "host/files/locks.h"

extern const mv_lock_arbiter mv_lock_queue;

#endif
