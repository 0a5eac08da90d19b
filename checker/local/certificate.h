/* Verifies a program by exploring each rank alone, so that orders add up over ranks and steps, and do not multiply.
 *
 * One whole execution is recorded. Each rank then runs alone against the record, in every order that the others can
 * offer, until no rank's offers grow. That is a *certificate* if in every state each rank brings about the recorded
 * facts and no others, has no finding, and cannot be left waiting.
 *
 * The offers include all that can really happen, and perhaps more. So a failure is only a *lead*: a whole execution is
 * steered there, and reports what it meets. Where that settles nothing, merging/search.h has a try. */
#ifndef MV_LOCAL_CERTIFICATE_H
#define MV_LOCAL_CERTIFICATE_H

#include <stdbool.h>

/* After the first execution of a search, which has taken so long. It leaves the path as it is. */
bool mv_certify(double seconds);

#endif
