/* What joins a partitioned send to its receive. The two are paired once, in the order of their initialisation, and
 * their messages go to inboxes of their own, where no other receive or probe can see them. */
#ifndef MV_CHANNEL_H
#define MV_CHANNEL_H

#include "mpi_model/inbox.h"

typedef struct mv_channel {
    mv_inbox *wholes;               /* a message for each start */
    mv_inbox *notices;              /* of single partitions; they may be left unreceived */
    long unreceived;                /* wholes */
    int ends;                       /* that have not closed it yet */
    bool from_sender;               /* which end has opened it first */
    struct mv_channel *next, *last; /* the queue of those with one envelope that only one end has opened */
} mv_channel;

/* `peer` is a rank of the communicator. */
mv_channel *mv_channel_open(const mv_comm *comm, int peer, int tag, bool sends);
void mv_channel_close(mv_channel *channel);

#endif
