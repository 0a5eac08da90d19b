/* Ports, at which the roots of two groups meet.
 *
 * A port is an inbox like that of a token. To connect is to send synchronously, and to accept is to receive from any
 * source. So the driver chooses among competing clients as it does for any wildcard. A client that is not to be
 * accepted gets a receive that names it. */
#ifndef MV_PORTS_H
#define MV_PORTS_H

#include "dynamic/joining.h"

/* `name` has room for MPI_MAX_PORT_NAME. */
void mv_port_open(mv_call *call, char *name);
int mv_port_close(mv_call *call, const char *name);
/* For the root of `local`. */
mv_contact mv_port_accept(mv_call *call, const char *name, const mv_comm *local);
mv_contact mv_port_connect(mv_call *call, const char *name, const mv_comm *local);

/* For a driver under which nothing else can happen: lets the oldest MPI_Comm_connect time out whose error handler is
 * not fatal. False if there is none. */
bool mv_ports_time_out(void);

#endif
