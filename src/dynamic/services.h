/* The names under which ports are published. All processes of a job see the same.
 *
 * Where the driver explores orders, a name has a token that each call takes for a moment. To look for a name that need
 * not be there yet is a poll first, so that a loop of such calls is a wait. */
#ifndef MV_SERVICES_H
#define MV_SERVICES_H

#include "mpi_model/call.h"

int mv_service_publish(mv_call *call, const char *name, const char *port);
int mv_service_unpublish(mv_call *call, const char *name);
/* `port` has room for MPI_MAX_PORT_NAME. */
int mv_service_look_up(mv_call *call, const char *name, char *port);

#endif
