/* The messages that have been sent and not yet matched, those of collectives included. A driver holds back a rank that
 * has run far ahead of its receivers, so that they can catch up before its messages fill the memory. */
#ifndef MV_BACKLOG_H
#define MV_BACKLOG_H

#include "mpi_model/message.h"

/* At the start of an execution. A message counts with its payload and `overhead`. */
void mv_backlog_begin(size_t overhead);
void mv_backlog_add(const mv_message *message);
void mv_backlog_remove(const mv_message *message);
size_t mv_backlog_bytes(void);

/* Holds the running rank, and says so, if the backlog exceeds `bound` and the rank has added its share since it was
 * last held. The driver must then suspend it. */
bool mv_backlog_holds_self(size_t bound);
bool mv_backlog_holds_any(void);
/* Lets go of the held rank with the smallest backlog, which is the one that receivers are likeliest to be waiting for.
 * -1 if none is held. */
int mv_backlog_release(void);

#endif
