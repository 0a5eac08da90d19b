/* A buffer on the stack can go while its frame stays: with a block, with a function that has been inlined, or in
 * Fortran with the call that a temporary copy was made for. Only debug information tells. */
#ifndef MV_AUDIT_SCOPES_H
#define MV_AUDIT_SCOPES_H

#include "requests/request.h"

/* The call has been given a variable of such a block or function. */
void mv_scopes_heed(const mv_call *call);
/* The rank learns in that call that the request's buffers are its own again. */
void mv_scopes_check(mv_request *request, const mv_call *call);

#endif
