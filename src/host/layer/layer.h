/* A private layer over the user's files, in the manner of an overlay file system, but with no need for privilege.
 *
 * All of its state lies in one folder, which wire/journal.h describes. So this code serves both the copies and the
 * processes that they start, and keeps nothing in memory. Functions return a negated errno on failure. */
#ifndef MV_LAYER_H
#define MV_LAYER_H

#include "wire/inputs.h"
#include "wire/journal.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

enum { MV_LONGEST_ROOT = 1024, MV_PATH_ROOM = PATH_MAX + MV_LONGEST_ROOT };

/* That of a file of the user's stays the same when the file is copied into the layer. */
typedef struct mv_file_id {
    uint64_t device, inode;
} mv_file_id;

typedef enum mv_file_use_kind {
    /* Of a name. A probe only asks what is there; a look-up goes on to use it. */
    MV_PROBE_OF_NAME,
    MV_LOOKUP,
    MV_CREATION, /* which also succeeds, or fails harmlessly, if the name `existed` */
    MV_REMOVAL,  /* likewise if it did not */
    MV_REPLACEMENT,
    MV_LISTING,
    /* Of the bytes of a file. */
    MV_READ,
    MV_READ_AHEAD, /* into a buffer, from which the program may never take them */
    MV_READ_OF_SIZE,
    MV_WRITE,
    MV_APPEND,
    MV_TRUNCATION,
    MV_BIRTH, /* the id has no past, although the inode may have */
} mv_file_use_kind;

typedef struct mv_file_use {
    mv_file_use_kind kind;
    const char *path; /* absolute, and free of links */
    bool existed, is_folder;
    const char *pattern; /* that the names of a listing must match to be of interest; or NULL */
    mv_file_id id;
    int64_t from, to;
    bool extends;          /* a write makes the file longer */
    bool may_store;        /* it maps the bytes, and may change them unseen from now on */
    const void *mapped_at; /* these two for such a mapping, which may go on past the file's end */
    size_t mapped_bytes;
    bool sets_status;            /* a look-up goes on to change the mode, the owner or the times */
    bool is_glimpse;             /* it is no race, whatever it meets, but may show who has come first */
    const struct iovec *written; /* NULL if that is not known */
    int written_parts;
} mv_file_use;

/* Whom the layer works for. */
typedef struct mv_layer_client {
    void (*use)(const mv_file_use *use);
    /* The program depends on a file of the user's. The path is as it has given it, relative to `folder`. */
    void (*input)(mv_dependence dependence, int folder, const char *path);
    /* The layer is about to get its first change. */
    void (*changing)(void);
    /* A file of the user's has got its copy. */
    void (*copied)(mv_file_id id);
    /* `what` continues "mpiverse does not model", and lasts only until this returns, which it does not. */
    __attribute__((noreturn)) void (*refuse)(const char *what);
} mv_layer_client;

typedef struct mv_layer_state {
    char root[MV_LONGEST_ROOT]; /* empty if files are not private */
    const mv_layer_client *client;
    bool is_made; /* the folder is there; until then the user's files are all there is */
    bool may_reach_out;
    uint64_t device;
} mv_layer_state;

extern mv_layer_state mv_layer;

static inline mv_file_id mv_id_of(const struct stat *status) {
    return (mv_file_id){status->st_dev, status->st_ino};
}

static inline bool mv_is_same_file(mv_file_id a, mv_file_id b) {
    return a.device == b.device && a.inode == b.inode;
}

/* Before each change. */
void mv_layer_make(void);
/* Drops all changes. */
void mv_layer_clear(void);
/* Writes the path of something in the layer's folder to `room`, of MV_PATH_ROOM bytes, and returns that. */
char *mv_layer_path(char *room, const char *part, const char *path);
/* What follows the tree in a path that lies in it; otherwise the path itself. */
const char *mv_path_as_seen(const char *path);
bool mv_is_within(const char *path, const char *folder);
/* Where the kernel has an open file, or the working directory for AT_FDCWD. `room` has MV_PATH_ROOM bytes. */
long mv_real_path_of(int descriptor, char *room);
/* Reads a link into `room`, of MV_PATH_ROOM bytes, with a NUL. */
long mv_read_link(const char *path, char *room);

/* Returns its argument, which is a result of the kernel; but a lack of room in the layer is no fault of the program. */
long mv_needing_room(long result);
/* The same for what must not fail at all. */
long mv_layer_must(long result);
void mv_journal_add(mv_change change, const char *path, const char *source);
/* The program is about to do what cannot be taken back. `what` is a noun, as in "a connection to a socket". */
void mv_layer_reach_out(const char *what);

#endif
