#include "checker/coordinator/sockets.h"

#include "support/diagnostics.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

void mv_socket_pair(int ends[2], const char *child) {
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || fcntl(ends[0], F_SETFD, FD_CLOEXEC) != 0)
        mv_refuse("cannot start %s: %s", child, g_strerror(errno));
}

void mv_send_all(int socket, const void *bytes, size_t length) {
    for (size_t sent = 0; sent < length;) {
        ssize_t written = send(socket, (const char *)bytes + sent, length - sent, MSG_NOSIGNAL);
        if (written < 0 && errno != EINTR)
            return;
        sent += (size_t)MAX(written, 0);
    }
}
