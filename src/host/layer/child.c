#include "host/layer/child.h"

#include "host/layer/calls.h"
#include "host/layer/copies.h"
#include "host/layer/opening.h"
#include "host/layer/stack.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define PRELOAD "LD_PRELOAD="

enum { REFUSED = 125, MOST_HEADERS = 16 };

static struct {
    int copy;
    const char *library;
} family;

static char *note_path(const char *name, char *room) {
    snprintf(room, MV_PATH_ROOM, "%s%s%d", mv_layer.root, name, family.copy);
    return room;
}

static void leave_note(mv_child_note note, const char *folder, const char *path) {
    char name[MV_PATH_ROOM];
    struct iovec parts[] = {{&note, sizeof note}, {(char *)folder, strlen(folder)}, {(char *)path, strlen(path) + 1}};
    note.path_bytes = parts[1].iov_len + parts[2].iov_len;
    long notes = MV_KERNEL(open, note_path(MV_USES_OF_CHILDREN, name), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    MV_KERNEL(writev, notes, parts, 3);
    MV_KERNEL(close, notes);
}

/* Commands such as `rm -f` look before they act, and cope with whatever they find. Python lists the folder of a script.
 */
static void note_use(const mv_file_use *use) {
    mv_child_note note = {.use = *use};
    note.use.is_glimpse |= use->kind == MV_LISTING || (use->kind == MV_PROBE_OF_NAME && !use->is_folder);
    leave_note(note, "", use->path);
}

static void note_input(mv_dependence dependence, int folder, const char *path) {
    char start[MV_PATH_ROOM + 1] = "";
    if (dependence == MV_ON_CONTENTS && (*path == '/' || mv_real_path_of(folder, start) > 0))
        leave_note((mv_child_note){.dependence = dependence}, *start ? mv_path_as_seen(strcat(start, "/")) : "", path);
}

static void ignore_change(void) {
}

static void ignore_copy(mv_file_id id) {
    (void)id;
}

static void note_refusal(const char *what) {
    char name[MV_PATH_ROOM];
    MV_KERNEL(symlink, what, note_path(MV_REFUSAL_OF_CHILDREN, name));
}

__attribute__((noreturn)) static void refuse(const char *what) {
    note_refusal(what);
    for (;;)
        MV_KERNEL(exit_group, REFUSED);
}

static const mv_layer_client client = {note_use, note_input, ignore_change, ignore_copy, refuse};

void mv_child_prepare(int copy, const char *library) {
    mv_layer_make();
    family.copy = copy;
    family.library = library;
}

bool mv_child_inherit(const char *library) {
    char *rest = getenv(MV_CHILD_VARIABLE);
    if (!rest || strlen(rest) >= sizeof mv_layer.root)
        return false;
    family.library = library;
    family.copy = (int)strtol(rest, &rest, 10);
    mv_layer.may_reach_out = strtol(rest, &rest, 10);
    mv_layer.device = strtoul(rest, &rest, 10);
    strcpy(mv_layer.root, rest);
    return mv_layer.is_made = true;
}

/* Its reads and writes are not seen, so to open a file counts as using all of it. */
static long open_file(const long *given) {
    mv_opened opened;
    char place[MV_PATH_ROOM];
    int flags = (int)given[2], stream = mv_stream_named((const char *)given[1]);
    if (stream > 0 && !mv_only_reads(flags) && mv_real_path_of(stream, place) > 0 &&
        !mv_is_within(place, mv_layer.root))
        return MV_KERNEL(fcntl, stream, flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
    long descriptor =
        mv_open((mv_path){(int)given[0], (const char *)given[1]}, flags, (mode_t)given[3], false, &opened);
    const mv_found *found = &opened.found;
    if (descriptor < 0 || flags & O_PATH || found->is_foreign || !S_ISREG(found->status.st_mode))
        return descriptor;
    mv_file_use_kind kind = (flags & O_ACCMODE) == O_RDONLY ? MV_READ : flags & O_APPEND ? MV_APPEND : MV_WRITE;
    note_use(&(mv_file_use){kind, found->path, .id = mv_id_of(&found->status), .to = INT64_MAX});
    return descriptor;
}

static bool is_static(const char *path) {
    Elf64_Ehdr head = {0};
    Elf64_Phdr headers[MOST_HEADERS];
    long file = MV_KERNEL(open, path, O_RDONLY | O_CLOEXEC);
    MV_KERNEL(read, file, &head, sizeof head);
    long bytes = MV_KERNEL(pread64, file, headers, sizeof headers, head.e_phoff);
    MV_KERNEL(close, file);
    for (long i = 0; i < head.e_phnum && i < bytes / (long)sizeof *headers; i++)
        if (headers[i].p_type == PT_INTERP)
            return false;
    return memcmp(head.e_ident, ELFMAG, SELFMAG) == 0;
}

static bool has_changes(void) {
    char path[MV_PATH_ROOM];
    struct stat journal;
    return MV_KERNEL(stat, mv_layer_path(path, MV_JOURNAL, ""), &journal) == 0 && journal.st_size > 0;
}

/* The new program gets the layer whatever environment it is given. */
static long exec_with_layer(mv_system_call *call) {
    char **given = (char **)call->arguments[3], setting[MV_PATH_ROOM];
    const char *preloaded = "";
    size_t count = 0, kept = 0;
    while (given && given[count])
        count++;
    char *environment[count + 3];
    for (size_t i = 0; i < count; i++) {
        if (strncmp(given[i], PRELOAD, strlen(PRELOAD)) == 0)
            preloaded = given[i] + strlen(PRELOAD);
        else if (strncmp(given[i], MV_CHILD_VARIABLE "=", sizeof MV_CHILD_VARIABLE) != 0)
            environment[kept++] = given[i];
    }
    char preload[sizeof PRELOAD + strlen(family.library) + 1 + strlen(preloaded)];
    bool is_listed = strstr(preloaded, family.library);
    snprintf(preload, sizeof preload, PRELOAD "%s%s%s", preloaded, is_listed || !*preloaded ? "" : ":",
             is_listed ? "" : family.library);
    snprintf(setting, sizeof setting, MV_CHILD_VARIABLE "=%d %d %lu%s", family.copy, mv_layer.may_reach_out,
             mv_layer.device, mv_layer.root);
    memcpy(environment + kept, (char *[]){preload, setting, NULL}, 3 * sizeof *environment);
    call->arguments[3] = (long)environment;
    long result = mv_forward(call);
    call->arguments[3] = (long)given;
    return result;
}

static long exec(mv_system_call call) {
    char room[MV_PATH_ROOM];
    mv_found found;
    mv_path path = {(int)call.arguments[0], (const char *)call.arguments[1]};
    if (call.arguments[4] & AT_EMPTY_PATH)
        return exec_with_layer(&call);
    long result = mv_find(path, true, MV_LOOKUP, &found);
    if (result < 0)
        return result;
    const char *place = mv_place_of(&found, room);
    if (*found.lower && mv_has_copy(mv_id_of(&found.status), room) &&
        mv_fill_copy(mv_id_of(&found.status), MV_NEEDS_CONTENTS, room) == 0)
        place = room;
    if (is_static(place) && has_changes())
        refuse("a statically linked program that is started after files have changed, since it would not see that");
    note_input(MV_ON_CONTENTS, AT_FDCWD, found.lower);
    if (place == room || strcmp(place, found.path) != 0) { /* a script likes to be told its name as it was given */
        call.arguments[0] = AT_FDCWD;
        call.arguments[1] = (long)place;
    }
    return exec_with_layer(&call);
}

static long wait_for(const mv_system_call *call) {
    int *status = (int *)call->arguments[1];
    long child = mv_forward(call);
    if (child > 0 && status && WIFSIGNALED(*status) && WTERMSIG(*status) == SIGSYS)
        note_refusal(MV_PAST_THE_LAYER);
    return child;
}

static bool locks(const mv_system_call *call) {
    long command = (int)call->arguments[1];
    return call->number == SYS_flock ||
           (call->number == SYS_fcntl &&
            (command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK || command == F_OFD_SETLKW));
}

static long answer(mv_system_call *call) {
    mv_system_call general = *call;
    long result;
    char name[MV_PATH_ROOM];
    mv_generalise(&general);
    if (locks(call))
        MV_KERNEL(mknod, note_path(MV_LOCK_OF_CHILDREN, name), S_IFREG);
    if (general.number == SYS_openat)
        return open_file(general.arguments);
    if (general.number == SYS_execveat)
        return exec(general);
    if (general.number == SYS_wait4)
        return wait_for(call);
    if (general.number == SYS_ftruncate)
        mv_prepare_overwriting((int)call->arguments[0]);
    return mv_layer_answer(&general, &result) ? result : mv_forward(call);
}

long mv_call_of_child(mv_system_call *call) {
    mv_layer.client = &client;
    return *mv_layer.root ? mv_on_layer_stack(answer, call) : mv_forward(call);
}
