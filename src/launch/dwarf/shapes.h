/* From DWARF's types to the catalogue's shapes. */
#ifndef MV_DWARF_SHAPES_H
#define MV_DWARF_SHAPES_H

#include "launch/dwarf/entries.h"

/* Of the type of a variable or a member, of an array's elements, or of what a pointer points to. */
mv_ref mv_shape_in(Dwarf_Die *entry);
/* Past all levels of arrays. */
mv_ref mv_shape_of_elements(mv_ref shape);
bool mv_type_is_record(Dwarf_Die *type);
/* An array of Fortran's that lies elsewhere, and whose address is the first word of the variable. */
bool mv_type_has_descriptor(Dwarf_Die *type);
/* MV_WORK_ARRAY, or 0. */
uint16_t mv_traits_of_type(Dwarf_Die *type);
/* False for a child of a record that takes no fixed place in it. */
bool mv_member_offset(Dwarf_Die *member, int64_t *offset);

#endif
