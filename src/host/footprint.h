/* What the process takes of the machine. All of this is safe in a signal handler. */
#ifndef MV_FOOTPRINT_H
#define MV_FOOTPRINT_H

#include <stddef.h>

typedef struct mv_footprint {
    size_t resident;
    /* Since the last call. The kernel counts all writes as one, so this is 0 if the copies have a file open, or
     * have closed one that they could write to. */
    size_t printed;
} mv_footprint;

/* The first call must come before any copy runs. `own_writes` counts the bytes that mpiverse has written in all. */
mv_footprint mv_host_footprint(size_t own_writes);
/* A copy is closing a file that it could write to. */
void mv_note_written_file(void);
/* The memory that only this process holds. */
size_t mv_resident_bytes(void);
/* The globals, heaps and folded blocks of all copies, whether touched or not. */
size_t mv_host_data_bytes(void);

#endif
