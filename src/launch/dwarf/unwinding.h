/* What the call frame information says of a place in the code. */
#ifndef MV_DWARF_UNWINDING_H
#define MV_DWARF_UNWINDING_H

#include "launch/dwarf/formulas.h"

#include <elfutils/libdwfl.h>

/* Fills in the site's `cfa` and `saved`. False if the frame has no ordinary caller. */
bool mv_describe_frame(Dwfl_Module *file, uint64_t address, mv_site *site);
/* LLVM places variables relative to the stack pointer as the prologue has left it, even while the arguments of a call
 * have been pushed. This is that value, in the function that begins at `start`. */
mv_formula mv_stack_pointer_after_prologue(Dwfl_Module *file, uint64_t start, uint64_t address);

#endif
