/* Files as MPI has them open: what the members of one MPI_File_open share, and what each has for itself. */
#ifndef MV_IO_FILE_H
#define MV_IO_FILE_H

#include "coll/plan.h"
#include "host/files/common_files.h"
#include "io/view.h"
#include "mpi_model/info.h"

typedef struct mv_shared_pointer {
    MPI_Offset offset;
    void *lock; /* the protocol's */
    struct {
        uint64_t view; /* a hash */
        int rank;
        mv_origin origin;
    } user; /* the first; see audit/files.c */
} mv_shared_pointer;

typedef struct mv_common_file {
    int references;
    char *path; /* absolute; these three as the first member has them */
    int amode;
    mv_origin origin;
    mv_open_file *stored;
    mv_map pointers;      /* by the number of the view, once used; members need not change views together */
    int outcome, refusal; /* errnos: of the first member's latest deed for all, and of another's open */
    bool has_other_amode, is_dirty;
    void *claims, *note;  /* the protocol's, and an observer's */
    MPI_Offset entries[]; /* for each member, what it gives to a collective, and then what it gets */
} mv_common_file;

typedef struct mv_file {
    mv_object object; /* each request holds a reference */
    mv_comm *comm;    /* of its own */
    mv_errhandler *errhandler;
    mv_common_file *common;
    mv_open_file *stored; /* the common one, unless this member has named another file; NULL if that is missing */
    char *path;
    mv_info *hints;
    int amode;
    bool is_atomic;
    bool assumes_posix; /* see known_libraries.h */
    bool has_written;   /* since it was last synced */

    mv_view view;
    uint32_t views; /* that it has been given */
    MPI_Offset position;

    mv_list outstanding; /* accesses */
    struct {
        mv_request *request;
        mv_function family;
    } split;
    struct {
        uint64_t key, changes;
        long count, repeats;
    } looks;    /* see mv_file_note_look */
    void *note; /* an observer's */
} mv_file;

typedef enum mv_file_deed_kind {
    MV_READS_BYTES,
    MV_WRITES_BYTES,
    MV_READS_SIZE,
    MV_SETS_SIZE, /* these two are for all members at once */
    MV_RAISES_SIZE,
} mv_file_deed_kind;

typedef struct mv_file_access {
    mv_file *file;
    const mv_origin *origin;
    mv_file_deed_kind kind;
    mv_runs runs;
    MPI_Offset size;            /* that is set */
    const mv_data *data;        /* NULL for a use of the size */
    const char *bytes;          /* that it writes */
    mv_shared_pointer *pointer; /* if that has placed it */
    bool is_blocking, is_atomic;
    long repeats; /* see mv_file_note_look */
    mv_link in_file;
    void *claim, *note; /* the protocol's, and an observer's */
} mv_file_access;

/* MPI_ERRORS_RETURN, as a file has it that the program has given no handler. */
extern mv_errhandler mv_unset_file_errhandler;

static inline bool mv_file_is_writable(const mv_file *file) {
    return !(file->amode & MPI_MODE_RDONLY);
}

/* That of MPI_FILE_NULL. */
mv_errhandler *mv_default_file_errhandler(const mv_rank *rank);
void mv_file_release(mv_file *file);
/* The error for that errno. `deed` is as in "cannot open". */
int mv_fail_on_file(mv_call *call, const char *deed, const char *path, int number);

/* Whether a member leaves a collective before all have entered it. */
typedef enum mv_waiting { MV_NEVER_WAITS, MV_MAY_WAIT, MV_ALWAYS_WAITS } mv_waiting;

/* The plan of a collective on the file, whose terms the caller may fill in. */
mv_plan *mv_file_plan(mv_call *call, mv_file *file, mv_function family, mv_waiting waiting);
/* These run such a plan, and return error codes. */
int mv_file_meet(mv_call *call, mv_file *file, mv_plan *plan);
/* The plan always waits. Once all have entered, the first member does `deed`, which returns an errno or 0; all find
 * that in common->outcome. */
int mv_file_meet_around(mv_call *call, mv_file *file, mv_plan *plan, int (*deed)(mv_file *, const void *),
                        const void *argument);

/* A rank that asks a file the same again and again, and does nothing else, lets the others run. The first comes before
 * each such question, and says how often it is repeated; the second comes after. */
long mv_file_note_look(mv_file *file, uint64_t key);
void mv_file_end_look(mv_file *file);

#endif
