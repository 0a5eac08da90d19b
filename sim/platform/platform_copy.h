/* Writes a platform that has been read in the one way in which SimGrid takes it. */
#ifndef MV_PLATFORM_COPY_H
#define MV_PLATFORM_COPY_H

#include "sim/platform/platform_file.h"

#define MV_PLATFORM_HEAD "<?xml version=\"1.0\"?><!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">"

/* Elements stay on their lines where SimGrid takes them in that order, so that its errors point into the original.
 * <config>, state profiles, and hosts of flat clusters that are not in `used_hosts` may be left out. */
GString *mv_platform_copy(const mv_platform_file *platform, const GPtrArray *used_hosts);

#endif
