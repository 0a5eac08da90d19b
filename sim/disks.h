/* The time that MPI's accesses to files take: that of a disk of the platform, and of the way there if the disk is
 * another host's. With no disk they take none. */
#ifndef MV_DISKS_H
#define MV_DISKS_H

#include "io/protocol.h"

extern const mv_io_protocol mv_io_on_disks;

/* For the driver, once no rank can run. */
void mv_disks_start_transfers(double now);

#endif
