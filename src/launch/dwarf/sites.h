/* The variables of a frame, as they are while it makes one call. */
#ifndef MV_DWARF_SITES_H
#define MV_DWARF_SITES_H

#include "launch/dwarf/modules.h"

/* Fills in the rest of a site whose frame has been described. `address` lies within the calling instruction. */
void mv_describe_variables(const mv_module *module, uint64_t address, mv_site *site);

#endif
