/* Hostfiles as smpirun, MPICH, Open MPI and batch systems write them. docs/inputs.md has the forms. */
#ifndef MV_HOSTFILE_H
#define MV_HOSTFILE_H

#include <glib.h>

typedef struct mv_host_entry {
    char *name;
    int slots;
} mv_host_entry;

/* An array of mv_host_entry, with at least one slot in all. `hosts` are those of the platform, sorted, or NULL. */
GArray *mv_hostfile_read(const char *path, const char *platform, const GPtrArray *hosts);

#endif
