/* Waiting for a request with a companion, which is complete when both their operations are.
 *
 * A driver knows only operations. A wait for all lists both. A wait for any or some lists one at a time, and is made
 * again if it has ended with no more than half a request; a half that has been seen done is `certain`. */
#ifndef MV_COMPANION_H
#define MV_COMPANION_H

#include "requests/request.h"

/* Adds what is to be waited for next, which is at most two operations. */
void mv_companion_list(mv_request *request, mv_wait *wait);
/* The wait has ended. The request's own operation stays `chosen` only if the request is complete or interrupted. */
void mv_companion_settle(mv_request *request);

#endif
