/* Sessions as arguments of other calls. */
#ifndef MV_API_SESSIONS_H
#define MV_API_SESSIONS_H

#include "api/api.h"

/* It selects the session's error handler. */
bool mv_check_session(mv_call *call, MPI_Session handle);

#endif
