/* All that travels from one rank to another; see sim/transport.h. */
#ifndef MV_CONNECTIONS_H
#define MV_CONNECTIONS_H

#include "base/list.h"

#include <stdbool.h>

typedef struct mv_connection {
    int sender, receiver;
    struct mv_connection *next; /* in its bucket */
    mv_list announcing;         /* parcels whose envelope has not arrived, in the order of sending */
    mv_list waiting;            /* parcels that want a flow */
    mv_list flowing;
    int flows;
    bool listed, cut;
} mv_connection;

/* Makes it if there is none. */
mv_connection *mv_connection_between(int sender, int receiver);
/* Of one that is idle, and so is as good as new. */
void mv_connection_close(mv_connection *closed);
/* `visit` opens and closes none. */
void mv_each_connection(void (*visit)(mv_connection *each, void *context), void *context);

#endif
