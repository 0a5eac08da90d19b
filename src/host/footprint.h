/* What the process takes of the machine. All of this is safe in a signal handler. */
#ifndef MV_FOOTPRINT_H
#define MV_FOOTPRINT_H

#include <stddef.h>

typedef struct mv_footprint {
    size_t resident;
    size_t printed; /* since the last call */
} mv_footprint;

mv_footprint mv_host_footprint(void);
/* The memory that only this process holds. */
size_t mv_resident_bytes(void);
/* The globals, heaps and folded blocks of all copies, whether touched or not. */
size_t mv_host_data_bytes(void);

#endif
