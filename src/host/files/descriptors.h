/* Each copy's own table of descriptors.
 *
 * The process's table holds those of the copy whose memory is in place, at their own numbers. Every open file also has
 * a descriptor far above them, from which it comes back after other copies have run. */
#ifndef MV_DESCRIPTORS_H
#define MV_DESCRIPTORS_H

#include "base/list.h"
#include "host/layer/layer.h"

enum { MV_STREAMS = 3, MV_NO_COPY = -1 };

/* The part of a C++ stream's buffer that is for reading. */
typedef struct mv_get_area {
    const char *start, *next, *end;
} mv_get_area;

/* What the latest read into a buffer has fetched; see host/files/transfers.h. */
typedef struct mv_fetch {
    void *place; /* NULL if there is none */
    int64_t start, untold, end;
    struct _IO_FILE *stream; /* whose buffer it is; if neither, gfortran's */
    const mv_get_area *area;
    const char *buffer;
} mv_fetch;

/* What a descriptor and its duplicates share. */
typedef struct mv_open_file {
    int copy, references;
    int parked;
    int flags;
    bool is_entropy;
    bool is_common; /* see common_files.h */

    /* For a regular file that was opened through the layer. */
    char *path; /* NULL for any other */
    char *lower;
    mv_file_id id;
    bool is_lower, is_pending; /* see host/layer/opening.h */
    bool is_input;             /* the client has been told so */
    bool is_at_old_end;        /* by the size that it had when it was opened, until it is written */
    void *opened_at, *latest_place;
    uint64_t latest_call;
    mv_fetch fetch;
    const mv_get_area *filling; /* that the next read is for, if any */

    mv_link among_all;
} mv_open_file;

/* Of all copies. */
extern mv_list mv_open_files;

/* Before mpiverse opens anything. */
void mv_descriptors_prepare(void);
void mv_descriptors_spawn(int copies);
/* Closes all that is in the copies' tables, and leaves no table in place. */
void mv_descriptors_clear(int copies);
void mv_descriptors_switch(int copy);
/* Whose table is in place; or MV_NO_COPY. The rest is about that one. */
int mv_descriptors_owner(void);

/* NULL for a descriptor that is closed, or that the copy has not made. */
mv_open_file *mv_open_file_at(int descriptor);
/* True for stdin, stdout or stderr as the copy has started with them. */
bool mv_is_inherited_stream(int descriptor);
/* One more than the highest that it has made, and how many it has in all. */
int mv_descriptors_end(void);
int mv_descriptor_count(void);
/* True for a number that mpiverse needs, or holds another copy's file at. */
bool mv_is_foreign_descriptor(int descriptor);
/* Moves a file that is parked at that number out of the way. */
void mv_vacate_descriptor(int descriptor);

/* The kernel has just given the copy that descriptor, as a duplicate of `file` unless that is NULL. NULL if the process
 * may have no more. */
mv_open_file *mv_descriptor_add(int descriptor, mv_open_file *file);
/* The kernel has just closed it. A file with no references left is for the caller to pass to mv_open_file_free. */
void mv_descriptor_remove(int descriptor);
void mv_open_file_free(mv_open_file *file);
void mv_descriptor_note_flags(int descriptor);
/* Makes all of the file's descriptors duplicates of that one. */
void mv_open_file_replace(const mv_open_file *file, int descriptor);
/* A duplicate that is out of every copy's way; or a negated errno. */
long mv_park_descriptor(int descriptor);

/* Moves a descriptor of mpiverse's out of the program's way and its children's sight. The program cannot close it. */
int mv_keep_descriptor(int descriptor);
/* From now on the copies cannot close it, but may put a file of their own in its place. */
void mv_spare_descriptor(int descriptor);
bool mv_is_spare_descriptor(int descriptor);

#endif
