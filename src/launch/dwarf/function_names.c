#include "launch/dwarf/function_names.h"

#include <dwarf.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REFERENCES = 8 };

static bool is_of_system(Dwarf_Die *unit, Dwarf_Die *function) {
    const char *file = dwarf_decl_file(function);
    return file && mv_source_is_of_system(&(mv_source_place){.path = mv_source_path(unit, file)});
}

/* What is inlined from a system header counts as its caller's, as it does for the line. */
static bool find_innermost(Dwarf_Die *unit, Dwarf_Die *scope, Dwarf_Addr address, Dwarf_Die *found) {
    Dwarf_Die inner;
    for (int end = dwarf_child(scope, &inner); !end; end = dwarf_siblingof(&inner, &inner))
        if (find_innermost(unit, &inner, address, found))
            return true;
    int tag = dwarf_tag(scope);
    if ((tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) || dwarf_haspc(scope, address) < 1 ||
        (tag == DW_TAG_inlined_subroutine && is_of_system(unit, scope)))
        return false;
    *found = *scope;
    return true;
}

static const char *qualified_name(Dwarf_Die function) {
    Dwarf_Attribute link;
    for (int i = 0; i < MOST_REFERENCES; i++)
        if (dwarf_attr(&function, DW_AT_abstract_origin, &link) || dwarf_attr(&function, DW_AT_specification, &link))
            dwarf_formref_die(&link, &function);
    if (!dwarf_diename(&function))
        return NULL;
    g_autoptr(GString) name = g_string_new(dwarf_diename(&function));
    Dwarf_Die *scopes = NULL;
    for (int i = 1, count = dwarf_getscopes_die(&function, &scopes); i < count - 1; i++)
        if (dwarf_diename(&scopes[i]))
            g_string_prepend(g_string_prepend(name, "::"), dwarf_diename(&scopes[i]));
    free(scopes);
    return g_intern_string(name->str);
}

const char *mv_function_name(const mv_source_place *place) {
    Dwfl_Module *module = place->module && place->file ? mv_source_module(place->module) : NULL;
    Dwarf_Addr bias = 0;
    Dwarf_Die function;
    const char *name = NULL;
    for (Dwarf_Die *unit = NULL; module && !name && (unit = dwfl_module_nextcu(module, unit, &bias));)
        if (dwarf_haspc(unit, place->address - bias) > 0 &&
            find_innermost(unit, unit, place->address - bias, &function))
            name = qualified_name(function);
    if (name || !place->function)
        return name;
    g_autofree char *symbol = g_strndup(place->function, strcspn(place->function, ".@")); /* as in solve.part.0 */
    return g_intern_string(symbol);
}
