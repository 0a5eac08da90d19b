/* The launcher's side of host/atomic_lines.h. */
#ifndef MV_DWARF_ATOMIC_LINES_H
#define MV_DWARF_ATOMIC_LINES_H

#include "launch/dwarf/modules.h"

/* Whether the code comes from the atomics of the C++ library, or from a line that names an atomic load or store. */
bool mv_line_is_atomic(const mv_module *module, uint64_t address);

#endif
