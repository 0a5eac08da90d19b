/* The names of the simulated nodes resolve, as a cluster's do, and no name server hears of them. Each node has an
 * address of its own on the loopback network. */
#include "host/process.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_ADDRESS = 0x7f010001 /* 127.1.0.1 */ };

static const char *node_name_of(int copy) {
    return (mv_hooks->unheeded_host_name ? mv_hooks->unheeded_host_name : mv_hooks->host_name)(copy);
}

static struct in_addr address_of(int copy) {
    return (struct in_addr){htonl(FIRST_ADDRESS + (uint32_t)mv_hooks->node(copy))};
}

/* One that is on the node of that name or else that address, or -1. Most programs ask for their own. */
static int copy_at(const char *name, const struct in_addr *address) {
    for (int i = 0; mv_running && (name || address) && i < mv_process_count(); i++) {
        int copy = (mv_running->id + i) % mv_process_count();
        if (name ? strcasecmp(name, node_name_of(copy)) == 0 : address_of(copy).s_addr == address->s_addr)
            return copy;
    }
    return -1;
}

MV_EXPORT int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                          struct addrinfo **found) {
    char numeric[INET_ADDRSTRLEN];
    int copy = copy_at(name, NULL);
    if (copy < 0)
        return MV_REAL(getaddrinfo)(name, service, hints, found);
    struct in_addr address = address_of(copy);
    struct addrinfo own_hints = hints ? *hints : (struct addrinfo){0};
    own_hints.ai_flags &= ~AI_ADDRCONFIG;
    int error = MV_REAL(getaddrinfo)(inet_ntop(AF_INET, &address, numeric, sizeof numeric), service, &own_hints, found);
    if (!error && (*found)->ai_canonname) {
        free((*found)->ai_canonname);
        (*found)->ai_canonname = strdup(name);
    }
    return error;
}

MV_EXPORT int getnameinfo(const struct sockaddr *place, socklen_t bytes, char *name, socklen_t room, char *service,
                          socklen_t service_room, int flags) {
    bool is_named = place && bytes >= sizeof(struct sockaddr_in) && place->sa_family == AF_INET && name && room > 0 &&
                    !(flags & NI_NUMERICHOST);
    int copy = is_named ? copy_at(NULL, &((const struct sockaddr_in *)place)->sin_addr) : -1;
    if (copy < 0)
        return MV_REAL(getnameinfo)(place, bytes, name, room, service, service_room, flags);
    if ((size_t)snprintf(name, room, "%s", node_name_of(copy)) >= room)
        return EAI_OVERFLOW;
    return service ? MV_REAL(getnameinfo)(place, bytes, NULL, 0, service, service_room, flags & ~NI_NAMEREQD) : 0;
}

static int fill_entry(int copy, struct hostent *entry, char *buffer, size_t room, struct hostent **found, int *error) {
    size_t skipped = -(uintptr_t)buffer % sizeof(char *);
    struct {
        char *addresses[2];
        struct in_addr address;
        char name[];
    } *parts = (void *)(buffer + skipped);
    const char *name = node_name_of(copy);
    *found = NULL;
    *error = NETDB_INTERNAL;
    if (room <= skipped + sizeof *parts + strlen(name))
        return errno = ERANGE;
    *parts = (__typeof__(*parts)){{(char *)&parts->address}, address_of(copy)};
    *entry = (struct hostent){memcpy(parts->name, name, strlen(name) + 1), &parts->addresses[1], AF_INET,
                              sizeof parts->address, parts->addresses};
    *found = entry;
    return *error = 0;
}

MV_EXPORT int gethostbyname2_r(const char *name, int family, struct hostent *entry, char *buffer, size_t room,
                               struct hostent **found, int *error) {
    int copy = copy_at(name, NULL);
    if (copy < 0)
        return MV_REAL(gethostbyname2_r)(name, family, entry, buffer, room, found, error);
    if (family == AF_INET)
        return fill_entry(copy, entry, buffer, room, found, error);
    *found = NULL;
    *error = NO_DATA;
    return 0;
}

MV_EXPORT int gethostbyname_r(const char *name, struct hostent *entry, char *buffer, size_t room,
                              struct hostent **found, int *error) {
    return gethostbyname2_r(name, AF_INET, entry, buffer, room, found, error);
}

MV_EXPORT int gethostbyaddr_r(const void *address, socklen_t bytes, int family, struct hostent *entry, char *buffer,
                              size_t room, struct hostent **found, int *error) {
    int copy = family == AF_INET && bytes == sizeof(struct in_addr) ? copy_at(NULL, address) : -1;
    return copy < 0 ? MV_REAL(gethostbyaddr_r)(address, bytes, family, entry, buffer, room, found, error)
                    : fill_entry(copy, entry, buffer, room, found, error);
}
