/* Something that one rank at a time can have, for a driver that explores the orders in which they get it.
 *
 * To ask for a token is to send synchronously, and to give it up is to post a receive from any source. So the driver
 * chooses who is next as it does for any wildcard, and each holder follows the one before. */
#ifndef MV_TOKEN_H
#define MV_TOKEN_H

#include "mpi_model/inbox.h"

/* It lasts as long as the execution. The members of `comm` may ask for it. */
mv_inbox *mv_token_new(const mv_comm *comm, bool is_free);
/* `asking` names its rank, origin and purpose, and is done when that rank has the token. */
void mv_token_ask(mv_inbox *token, const mv_comm *comm, mv_operation *asking);
/* By the running rank. */
void mv_token_give(mv_inbox *token);
/* By the running rank, which has the token: ends that member's asking, without giving the token up. */
void mv_token_turn_away(mv_inbox *token, int member);

#endif
