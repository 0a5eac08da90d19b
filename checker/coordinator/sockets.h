/* The sockets between the launcher and its children: workers and the relay. */
#ifndef MV_SOCKETS_H
#define MV_SOCKETS_H

#include <stddef.h>

/* A child inherits only the second end. `child` names it, for the refusal if there is no socket to be had. */
void mv_socket_pair(int ends[2], const char *child);
/* Gives up in silence if the other end is closed. */
void mv_send_all(int socket, const void *bytes, size_t length);

#endif
