/* The orders in which ranks get the locks of files.
 *
 * Each range that is locked has a token for each rank. A shared lock takes the rank's own token and an exclusive one
 * takes all, so locks that do not conflict are never ordered. A lock also passes through the tokens of other ranges
 * that it meets. One that does not wait fails if another rank has a token, and may fail if another could still have had
 * it. */
#ifndef MV_LOCK_ORDERS_H
#define MV_LOCK_ORDERS_H

#include "host/files/locks.h"

extern const mv_lock_arbiter mv_lock_orders;

void mv_lock_orders_begin(void);

#endif
