/* Messages that point into a plan's input beyond their sends. That stays as it is until the plan is complete, and by
 * then most have been read, and so have never needed a copy. */
#ifndef MV_COLL_LOANS_H
#define MV_COLL_LOANS_H

#include "mpi_model/message.h"

typedef MV_ARRAY(mv_message *) mv_lasting_loans;

/* The message has a lent payload, and has not been sent yet. */
void mv_lasting_loans_add(mv_lasting_loans *loans, mv_message *message);
/* Gives those that are still unread their copies. */
void mv_lasting_loans_end(mv_lasting_loans *loans);

#endif
