#include "host/layer/calls.h"

#include "host/layer/attributes.h"
#include "host/layer/listing.h"
#include "host/layer/opening.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* In a row these stand for the old call's arguments. */
enum { A = -1000, B, C, D, E, HERE = AT_FDCWD, NOFOLLOW = AT_SYMLINK_NOFOLLOW, DNS_PORT = 53 };

static const struct {
    long general, arguments[5];
} forms[] = {
    [SYS_open] = {SYS_openat, {HERE, A, B, C}},
    [SYS_creat] = {SYS_openat, {HERE, A, O_CREAT | O_WRONLY | O_TRUNC, B}},
    [SYS_stat] = {SYS_newfstatat, {HERE, A, B}},
    [SYS_lstat] = {SYS_newfstatat, {HERE, A, B, NOFOLLOW}},
    [SYS_fstat] = {SYS_newfstatat, {A, 0, B, AT_EMPTY_PATH}},
    [SYS_access] = {SYS_faccessat2, {HERE, A, B}},
    [SYS_faccessat] = {SYS_faccessat2, {A, B, C}},
    [SYS_readlink] = {SYS_readlinkat, {HERE, A, B, C}},
    [SYS_mkdir] = {SYS_mkdirat, {HERE, A, B}},
    [SYS_mknod] = {SYS_mknodat, {HERE, A, B}},
    [SYS_symlink] = {SYS_symlinkat, {A, HERE, B}},
    [SYS_link] = {SYS_linkat, {HERE, A, HERE, B}},
    [SYS_rename] = {SYS_renameat2, {HERE, A, HERE, B}},
    [SYS_renameat] = {SYS_renameat2, {A, B, C, D}},
    [SYS_unlink] = {SYS_unlinkat, {HERE, A}},
    [SYS_rmdir] = {SYS_unlinkat, {HERE, A, AT_REMOVEDIR}},
    [SYS_chmod] = {SYS_fchmodat2, {HERE, A, B}},
    [SYS_fchmod] = {SYS_fchmodat2, {A, 0, B}},
    [SYS_fchmodat] = {SYS_fchmodat2, {A, B, C}},
    [SYS_chown] = {SYS_fchownat, {HERE, A, B, C}},
    [SYS_lchown] = {SYS_fchownat, {HERE, A, B, C, NOFOLLOW}},
    [SYS_fchown] = {SYS_fchownat, {A, 0, B, C}},
    [SYS_execve] = {SYS_execveat, {HERE, A, B, C}},
};

void mv_generalise(mv_system_call *call) {
    if ((size_t)call->number >= sizeof forms / sizeof *forms || !forms[call->number].general)
        return;
    mv_system_call old = *call;
    call->number = forms[old.number].general;
    for (int i = 0; i < 5; i++) {
        long argument = forms[old.number].arguments[i];
        call->arguments[i] = argument <= E ? old.arguments[argument - A] : argument;
    }
}

static mv_path path_at(const long *arguments) {
    return (mv_path){(int)arguments[0], (const char *)arguments[1]};
}

static long read_link(mv_path path, char *buffer, size_t room) {
    char place[MV_PATH_ROOM], text[MV_PATH_ROOM];
    mv_found found;
    long result = mv_find(path, false, MV_PROBE_OF_NAME, &found);
    if (result < 0 || (result = mv_read_link(mv_place_of(&found, place), text)) < 0)
        return result;
    size_t length = strnlen(mv_path_as_seen(text), room);
    memcpy(buffer, mv_path_as_seen(text), length);
    return (long)length;
}

static long working_directory(char *buffer, size_t room) {
    char real[MV_PATH_ROOM];
    long result = mv_real_path_of(AT_FDCWD, real);
    if (result < 0 || strlen(mv_path_as_seen(real)) >= room)
        return result < 0 ? result : -ERANGE;
    return stpcpy(buffer, mv_path_as_seen(real)) + 1 - buffer;
}

/* For a call that changes no file, and whose first argument is a path. */
static long forward_to_place(const mv_system_call *call, bool follows, mv_file_use_kind kind) {
    char room[MV_PATH_ROOM];
    mv_found found;
    mv_system_call placed = *call;
    long result = mv_find((mv_path){AT_FDCWD, (const char *)call->arguments[0]}, follows, kind, &found);
    if (result < 0)
        return result;
    bool enters = call->number == SYS_chdir && !found.is_foreign && S_ISDIR(found.status.st_mode);
    placed.arguments[0] = (long)(enters ? mv_place_of_folder(&found, room) : mv_place_of(&found, room));
    return mv_forward(&placed);
}

/* The C library asks such services about users and hosts, which changes nothing. */
static bool is_name_service(const struct sockaddr *address) {
    const char *path = ((const struct sockaddr_un *)address)->sun_path;
    if (address->sa_family == AF_UNIX)
        return strstr(path, "/nscd/") || strstr(path, "/sss/") || mv_is_within(path, "/run/systemd");
    return (address->sa_family != AF_INET && address->sa_family != AF_INET6) ||
           ntohs(((const struct sockaddr_in *)address)->sin_port) == DNS_PORT;
}

static long use_socket(const mv_system_call *call, const struct sockaddr *address, socklen_t length) {
    struct sockaddr_storage whole = {0}; /* so that a path has an end */
    if (address)
        memcpy(&whole, address, length < sizeof(struct sockaddr_un) ? length : sizeof(struct sockaddr_un));
    if (call->number == SYS_bind && whole.ss_family == AF_UNIX && *((struct sockaddr_un *)&whole)->sun_path)
        mv_layer.client->refuse("a program that creates a device, or a socket with a name");
    if (call->number != SYS_bind && !is_name_service((const struct sockaddr *)&whole))
        mv_layer_reach_out("the use of a socket");
    return mv_forward(call);
}

/* The second argument is a path, or NULL for the open file that the first one is. */
static long answer_on_attributes(const mv_system_call *call) {
    const long *given = call->arguments;
    switch (call->number) {
    case SYS_newfstatat:
        return mv_status(path_at(given), (int)given[3], (struct stat *)given[2]);
    case SYS_statx:
        return mv_extended_status(path_at(given), (int)given[2], (struct statx *)given[4]);
    case SYS_faccessat2:
        return mv_access(path_at(given), (int)given[2], (int)given[3]);
    case SYS_fchmodat2:
        return mv_set_mode(path_at(given), (int)given[3], (mode_t)given[2]);
    case SYS_fchownat:
        return mv_set_owner(path_at(given), (int)given[4], (uid_t)given[2], (gid_t)given[3]);
    case SYS_utimensat:
        return mv_set_times(path_at(given), (int)given[3], (const struct timespec *)given[2]);
    default:
        return LONG_MIN;
    }
}

static long answer_on_names(const mv_system_call *call) {
    const long *given = call->arguments;
    switch (call->number) {
    case SYS_readlinkat:
        return read_link(path_at(given), (char *)given[2], (size_t)given[3]);
    case SYS_mkdirat:
        return mv_create_node(path_at(given), S_IFDIR | ((mode_t)given[2] & ALLPERMS));
    case SYS_mknodat:
        return S_ISDIR(given[2]) ? -EPERM : mv_create_node(path_at(given), (mode_t)given[2]);
    case SYS_symlinkat:
        return given[0] ? mv_create_symlink((const char *)given[0], path_at(given + 1)) : -EFAULT;
    case SYS_linkat:
        return mv_link_file(path_at(given), path_at(given + 2), given[4] & AT_SYMLINK_FOLLOW);
    case SYS_renameat2:
        return mv_rename(path_at(given), path_at(given + 2), (unsigned)given[4]);
    case SYS_unlinkat:
        return mv_remove_name(path_at(given), given[2] & AT_REMOVEDIR);
    case SYS_truncate:
        return mv_truncate((mv_path){AT_FDCWD, (const char *)given[0]}, given[1]);
    case SYS_getdents64:
        return mv_list_folder((int)given[0], (char *)given[1], (size_t)given[2]);
    case SYS_getcwd:
        return working_directory((char *)given[0], (size_t)given[1]);
    default:
        return answer_on_attributes(call);
    }
}

static long answer(const mv_system_call *call) {
    const long *given = call->arguments;
    const struct msghdr *message = (const struct msghdr *)given[1];
    switch (call->number) {
    case SYS_chdir:
    case SYS_statfs:
    case SYS_getxattr:
    case SYS_listxattr:
        return forward_to_place(call, true, call->number == SYS_chdir ? MV_LOOKUP : MV_PROBE_OF_NAME);
    case SYS_lgetxattr:
    case SYS_llistxattr:
        return forward_to_place(call, false, MV_PROBE_OF_NAME);
    case SYS_setxattr:
    case SYS_lsetxattr:
    case SYS_fsetxattr:
    case SYS_removexattr:
    case SYS_lremovexattr:
    case SYS_fremovexattr:
        return -ENOTSUP; /* as on many file systems */
    case SYS_bind:
    case SYS_connect:
        return use_socket(call, (const struct sockaddr *)given[1], (socklen_t)given[2]);
    case SYS_sendto:
        return use_socket(call, (const struct sockaddr *)given[4], (socklen_t)given[5]);
    case SYS_sendmsg:
        return message ? use_socket(call, message->msg_name, message->msg_namelen) : -EFAULT;
    default:
        return answer_on_names(call);
    }
}

bool mv_layer_answer(const mv_system_call *call, long *result) {
    *result = answer(call);
    return *result != LONG_MIN;
}
