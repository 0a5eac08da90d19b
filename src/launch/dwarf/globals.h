/* Variables at fixed addresses: globals, static locals, and Fortran's module variables and COMMON blocks. */
#ifndef MV_DWARF_GLOBALS_H
#define MV_DWARF_GLOBALS_H

#include "launch/dwarf/modules.h"

/* The mv_variable of the symbol that starts there, or 0. The unit with the code at `hint` is tried first. */
mv_ref mv_describe_global(const mv_module *module, uint64_t start, uint64_t hint);
/* Among the globals that a unit can see. */
mv_refs mv_global_holders(const mv_module *module, mv_compile_unit *unit);

#endif
