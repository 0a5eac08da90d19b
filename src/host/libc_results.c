/* The calls that return a buffer of the C library's, which the next copy's call would overwrite, and the like. */
#define __NO_INLINE__ 1 /* or <wchar.h> defines mbrlen */
#include "host/process.h"

#include <arpa/inet.h>
#include <errno.h>
#include <grp.h>
#include <locale.h>
#include <netdb.h>
#include <netinet/ether.h>
#include <pwd.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <uchar.h>
#include <unistd.h>
#include <wchar.h>

enum { LEAST_ROOM = 64, ROOM_OF_AN_ENTRY = 1024 };

typedef struct mv_result {
    const char *name;
    void *start;
    size_t bytes;
} mv_result;

/* The running copy's buffer of that name. It starts as zeroes, and moves only if it is too small; the old one stays,
 * as the C library's would. */
static void *buffer(const char *name, size_t bytes) {
    int at = 0;
    while (at < mv_running->results.count && strcmp(mv_running->results.items[at].name, name) != 0)
        at++;
    if (at == mv_running->results.count)
        MV_PUSH(mv_running->results, (mv_result){.name = name});
    mv_result *own = &mv_running->results.items[at];
    if (own->bytes < bytes) {
        own->bytes = MV_MAX(MV_MAX(bytes, 2 * own->bytes), (size_t)LEAST_ROOM);
        own->start = mv_alloc_zeroed(own->bytes);
    }
    return own->start;
}

static void *kept(const char *name, void *result, size_t bytes) {
    return mv_running && result ? memcpy(buffer(name, bytes), result, bytes) : result;
}

static char *kept_text(const char *name, char *text) {
    return kept(name, text, text ? strlen(text) + 1 : 0);
}

#define TEXT(name, parameters, ...)                          \
    MV_EXPORT char *name parameters {                        \
        return kept_text(#name, MV_REAL(name)(__VA_ARGS__)); \
    }

TEXT(asctime, (const struct tm *time), time)
TEXT(inet_ntoa, (struct in_addr address), address)
TEXT(ether_ntoa, (const struct ether_addr *address), address)
TEXT(ecvt, (double value, int digits, int *point, int *sign), value, digits, point, sign)
TEXT(fcvt, (double value, int digits, int *point, int *sign), value, digits, point, sign)
TEXT(qecvt, (long double value, int digits, int *point, int *sign), value, digits, point, sign)
TEXT(qfcvt, (long double value, int digits, int *point, int *sign), value, digits, point, sign)
TEXT(l64a, (long value), value)
TEXT(ttyname, (int descriptor), descriptor)
TEXT(ptsname, (int descriptor), descriptor)
TEXT(getlogin, (void), )

/* The texts for known numbers are constants. The C library keeps the others with the thread, past a reset. */
MV_EXPORT char *strerror(int number) {
    if (!mv_running || strerrordesc_np(number))
        return MV_REAL(strerror)(number);
    return strerror_r(number, buffer("strerror", LEAST_ROOM), LEAST_ROOM);
}

MV_EXPORT char *strerror_l(int number, locale_t locale) {
    return !mv_running || strerrordesc_np(number) ? MV_REAL(strerror_l)(number, locale) : strerror(number);
}

MV_EXPORT char *strsignal(int number) {
    if (!mv_running || sigdescr_np(number))
        return MV_REAL(strsignal)(number);
    char *text = buffer("strsignal", LEAST_ROOM);
    if (number >= SIGRTMIN && number <= SIGRTMAX)
        snprintf(text, LEAST_ROOM, "Real-time signal %d", number - SIGRTMIN);
    else
        snprintf(text, LEAST_ROOM, "Unknown signal %d", number);
    return text;
}

MV_EXPORT struct ether_addr *ether_aton(const char *text) {
    return kept("ether_aton", MV_REAL(ether_aton)(text), sizeof(struct ether_addr));
}

MV_EXPORT struct lconv *localeconv(void) {
    return kept("localeconv", MV_REAL(localeconv)(), sizeof(struct lconv));
}

MV_EXPORT struct tm *getdate(const char *text) {
    return kept("getdate", MV_REAL(getdate)(text), sizeof(struct tm));
}

MV_EXPORT struct tm *localtime(const time_t *time) {
    return mv_running ? localtime_r(time, buffer("tm", sizeof(struct tm))) : MV_REAL(localtime)(time);
}

MV_EXPORT struct tm *gmtime(const time_t *time) {
    return mv_running ? gmtime_r(time, buffer("tm", sizeof(struct tm))) : MV_REAL(gmtime)(time);
}

MV_EXPORT char *ctime(const time_t *time) {
    return asctime(localtime(time));
}

/* An entry of a database, from the call's reentrant twin, which takes `found` and whatever the last argument adds. */
#define LIST(...) __VA_ARGS__
#define ENTRY_OF(type, name, parameters, arguments, ...)                                                     \
    MV_EXPORT struct type *name parameters {                                                                 \
        struct type *found = NULL;                                                                           \
        if (!mv_running)                                                                                     \
            return MV_REAL(name) arguments;                                                                  \
        for (size_t room = ROOM_OF_AN_ENTRY;; room *= 2) {                                                   \
            struct type *entry = buffer(#name, sizeof *entry + room);                                        \
            if (name##_r(LIST arguments, entry, (char *)(entry + 1), room, &found, ##__VA_ARGS__) != ERANGE) \
                return found;                                                                                \
        }                                                                                                    \
    }

ENTRY_OF(passwd, getpwnam, (const char *name), (name))
ENTRY_OF(passwd, getpwuid, (uid_t id), (id))
ENTRY_OF(group, getgrnam, (const char *name), (name))
ENTRY_OF(group, getgrgid, (gid_t id), (id))
ENTRY_OF(protoent, getprotobyname, (const char *name), (name))
ENTRY_OF(protoent, getprotobynumber, (int number), (number))
ENTRY_OF(servent, getservbyname, (const char *name, const char *protocol), (name, protocol))
ENTRY_OF(servent, getservbyport, (int port, const char *protocol), (port, protocol))
ENTRY_OF(netent, getnetbyname, (const char *name), (name), &h_errno)
ENTRY_OF(netent, getnetbyaddr, (uint32_t net, int type), (net, type), &h_errno)
ENTRY_OF(hostent, gethostbyname, (const char *name), (name), &h_errno)
ENTRY_OF(hostent, gethostbyname2, (const char *name, int family), (name, family), &h_errno)
ENTRY_OF(hostent, gethostbyaddr, (const void *address, socklen_t bytes, int type), (address, bytes, type), &h_errno)

static struct hsearch_data *table(void) {
    static struct hsearch_data outside_copies;
    return mv_running ? buffer("hsearch", sizeof outside_copies) : &outside_copies;
}

MV_EXPORT int hcreate(size_t entries) {
    return hcreate_r(entries, table());
}

MV_EXPORT ENTRY *hsearch(ENTRY item, ACTION action) {
    ENTRY *found = NULL;
    hsearch_r(item, action, &found, table());
    return found;
}

MV_EXPORT void hdestroy(void) {
    hdestroy_r(table());
}

/* These remember a part of a character, if they are given no place for it. */
#define CONVERTING(name, parameters, ...)                                                                   \
    MV_EXPORT size_t name(LIST parameters, mbstate_t *state) {                                              \
        return MV_REAL(name)(__VA_ARGS__, state || !mv_running ? state : buffer(#name, sizeof(mbstate_t))); \
    }

CONVERTING(mbrtowc, (wchar_t * wide, const char *text, size_t bytes), wide, text, bytes)
CONVERTING(mbrtoc16, (char16_t *wide, const char *text, size_t bytes), wide, text, bytes)
CONVERTING(mbrtoc32, (char32_t *wide, const char *text, size_t bytes), wide, text, bytes)
CONVERTING(c16rtomb, (char *text, char16_t wide), text, wide)
CONVERTING(mbsnrtowcs, (wchar_t * wide, const char **text, size_t bytes, size_t room), wide, text, bytes, room)
CONVERTING(__mbrlen, (const char *text, size_t bytes), text, bytes)

MV_EXPORT size_t mbrlen(const char *text, size_t bytes, mbstate_t *state) {
    return __mbrlen(text, bytes, state);
}
