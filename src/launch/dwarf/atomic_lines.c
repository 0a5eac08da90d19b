#include "launch/dwarf/atomic_lines.h"

#include "launch/source.h"

#include <string.h>

bool mv_line_is_atomic(const mv_module *module, uint64_t address) {
    static const char *const names[] = {"atomic_load", "atomic_store", "atomic_flag_clear", "__sync_lock_release"};
    mv_compile_unit *unit = mv_unit_at(module, address);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->skeleton, address) : NULL;
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    mv_source_place place = {.path = file ? mv_source_path(&unit->skeleton, file) : NULL};
    if (!file || dwarf_lineno(line, &place.line) != 0)
        return false;
    if (mv_source_is_of_system(&place) && strstr(place.path, "atomic"))
        return true;
    const char *text = mv_source_line(&place);
    for (size_t i = 0; text && i < G_N_ELEMENTS(names); i++)
        if (strstr(text, names[i]))
            return true;
    return false;
}
