#include "launch/dwarf/sites.h"

#include "launch/dwarf/globals.h"
#include "launch/dwarf/holders.h"
#include "launch/dwarf/shapes.h"
#include "launch/dwarf/store.h"
#include "launch/dwarf/unwinding.h"

#include <string.h>

enum { DEEPEST = 200 };

typedef struct survey {
    mv_viewpoint view;
    bool is_fortran, may_merge_calls, has_types;
    int line; /* of the call, in the function that is being looked at */
    uint16_t level;
    mv_scope scope;
    bool has_omitted; /* a variable that may be in the frame */
    GArray *variables, *roots, *scopes;
} survey;

static void add_variable(survey *frame, Dwarf_Die *entry, uint32_t traits) {
    mv_formula address = mv_address_of(&frame->view, entry);
    Dwarf_Die type;
    if (!mv_formula_is_known(&address) || mv_formula_is_offset(&address, MV_BIAS) || !dwarf_diename(entry) ||
        !mv_entry_type(entry, &type) || mv_type_has_descriptor(&type) ||
        (frame->is_fortran && dwarf_tag(entry) == DW_TAG_formal_parameter))
        return;
    mv_variable variable = {mv_formula_store(&address),
                            .shape = mv_shape_in(entry),
                            .declaration = mv_entry_declaration(entry, dwarf_diename(entry)),
                            .traits = traits | mv_traits_of_type(&type),
                            .level = frame->level,
                            .scope = frame->scope};
    variable.bytes = ((const mv_shape *)mv_stored(variable.shape))->bytes;
    if (variable.bytes == 0 && dwarf_tag(&type) == DW_TAG_array_type && !(traits & MV_OUT_OF_SCOPE)) {
        mv_formula bytes = mv_bytes_of_array(&frame->view, &type);
        mv_term first = mv_formula_store(&bytes);
        variable.varying_bytes = first.action ? mv_store(&first, sizeof first) : 0;
    } else if (variable.bytes == 0) {
        return;
    }
    g_array_append_val(frame->variables, variable);
}

static bool is_variable(Dwarf_Die *entry) {
    return (dwarf_tag(entry) == DW_TAG_variable && !dwarf_hasattr(entry, DW_AT_declaration)) ||
           dwarf_tag(entry) == DW_TAG_formal_parameter;
}

/* Until it is declared, a variable may share its place with a temporary. */
static bool is_declared(const survey *frame, Dwarf_Die *variable) {
    return frame->is_fortran || dwarf_tag(variable) == DW_TAG_formal_parameter ||
           mv_entry_number(variable, DW_AT_decl_line) <= frame->line;
}

/* Of a variable that is not listed. One of a fixed size that has no address has not been passed to a call. The
 * dummy argument of an inlined procedure may stand for a copy that outlasts the call. */
static bool may_be_in_frame(const survey *frame, Dwarf_Die *variable) {
    mv_formula address = mv_address_of(&frame->view, variable);
    Dwarf_Die type;
    if (dwarf_tag(variable) == DW_TAG_formal_parameter && frame->scope.function)
        return true;
    if (!mv_entry_type(variable, &type) || mv_type_has_descriptor(&type))
        return false;
    if (dwarf_tag(variable) == DW_TAG_formal_parameter)
        return mv_formula_is_offset(&address, MV_CFA) || mv_formula_is_offset(&address, MV_RSP) ||
               mv_formula_is_offset(&address, MV_RBP);
    if (!mv_formula_is_known(&address))
        return dwarf_tag(&type) == DW_TAG_array_type &&
               ((const mv_shape *)mv_stored(mv_shape_in(variable)))->bytes == 0;
    return !mv_formula_is_offset(&address, MV_BIAS);
}

/* Inner scopes come first. */
static void survey_scope(survey *frame, Dwarf_Die *scope, bool has_call, int depth) {
    mv_scope own = {depth > 0 ? (uint32_t)dwarf_dieoffset(scope) : 0, frame->scope.function};
    own.function = dwarf_tag(scope) == DW_TAG_inlined_subroutine ? own.block : own.function;
    if (has_call)
        g_array_append_val(frame->scopes, own.block);
    MV_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if ((tag != DW_TAG_lexical_block && tag != DW_TAG_inlined_subroutine) || depth == DEEPEST)
            continue;
        bool is_around_call = has_call && dwarf_haspc(&child, frame->view.address) > 0;
        frame->scope = own;
        if (is_around_call || frame->may_merge_calls)
            survey_scope(frame, &child, is_around_call, depth + 1);
        if (is_around_call && tag == DW_TAG_inlined_subroutine) {
            frame->line = (int)mv_entry_number(&child, DW_AT_call_line);
            frame->level++;
        }
    }
    frame->scope = own;
    MV_EACH_CHILD (child, scope) {
        if (!is_variable(&child))
            continue;
        bool is_visible = has_call && is_declared(frame, &child);
        frame->has_types = true;
        if (is_visible)
            g_array_append_vals(frame->roots, &(mv_root){child, 0, frame->level}, 1);
        guint added = frame->variables->len;
        if (is_visible || frame->may_merge_calls)
            add_variable(frame, &child, is_visible ? 0 : MV_OUT_OF_SCOPE);
        frame->has_omitted |= is_visible && frame->variables->len == added && may_be_in_frame(frame, &child);
    }
}

/* From -O2 on, GCC makes one call of like ones, and leaves it in the scope of either. Clang puts it in neither. */
static bool may_merge_calls(const char *producer) {
    const char *level = g_strrstr(producer, " -O");
    if (!g_str_has_prefix(producer, "GNU "))
        return false;
    return level ? !strchr("01g ", level[strlen(" -O")]) : !strstr(producer, " -");
}

/* With -g1 functions have entries and variables have none. */
static bool has_types(mv_compile_unit *unit) {
    MV_EACH_CHILD (child, &unit->root)
        if (dwarf_tag(&child) == DW_TAG_base_type)
            return true;
    return false;
}

void mv_describe_variables(const mv_module *module, uint64_t address, mv_site *site) {
    mv_compile_unit *unit = mv_unit_at(module, address);
    Dwarf_Die function;
    uint64_t start;
    if (!unit || !mv_function_at(unit, address, &function, &start))
        return;
    const char *producer = mv_entry_text(&unit->root, DW_AT_producer);
    g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(mv_variable));
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(mv_root));
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    survey frame = {.view.address = address,
                    .is_fortran = unit->is_fortran,
                    .may_merge_calls = !producer || may_merge_calls(producer),
                    .variables = variables,
                    .roots = roots,
                    .scopes = scopes};
    if (!producer || !g_str_has_prefix(producer, "GNU "))
        frame.view.stack_pointer = mv_stack_pointer_after_prologue(module->file, start, address);
    frame.view.frame_base = mv_formula_of_attribute(&frame.view, &function, DW_AT_frame_base);
    dwarf_lineno(dwarf_getsrc_die(&unit->skeleton, address), &frame.line);
    survey_scope(&frame, &function, true, 0);
    site->is_described = frame.has_types || has_types(unit);
    site->variables = mv_store_array(variables);
    site->scopes = mv_store_array(scopes);
    site->has_exact_scopes = !frame.may_merge_calls && g_str_has_prefix(producer, "GNU ");
    site->names_all_places = frame.is_fortran && !frame.has_omitted;
    site->holders = mv_holders_among(&frame.view, roots);
    site->global_holders = mv_global_holders(module, unit);
}
