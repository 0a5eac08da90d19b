/* The function that a place is in, as its source names it. */
#ifndef MV_DWARF_FUNCTION_NAMES_H
#define MV_DWARF_FUNCTION_NAMES_H

#include "launch/source.h"

/* With its classes, namespaces and modules, as in "Halo::exchange", even if it was inlined. Without debug information,
 * the symbol. Interned; NULL if neither is known. */
const char *mv_function_name(const mv_source_place *place);

#endif
