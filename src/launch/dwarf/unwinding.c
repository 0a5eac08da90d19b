#include "launch/dwarf/unwinding.h"

#include <stdlib.h>

enum { RETURN_ADDRESS = 16, MOST_ROWS = 32 };

typedef struct row {
    mv_formula cfa, saved[MV_PRESERVED];
    bool saves;
    Dwarf_Addr end;
} row;

/* libdw has the canonical frame address as a register and an offset in one operation. */
static mv_formula cfa_of(Dwarf_Frame *frame) {
    static const mv_viewpoint nowhere;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0)
        return (mv_formula){0};
    if (count == 1 && operations->atom == DW_OP_bregx && operations->number < RETURN_ADDRESS)
        return mv_formula_of(
            &nowhere, NULL, &(Dwarf_Op){(uint8_t)(DW_OP_breg0 + operations->number), .number = operations->number2}, 1);
    return mv_formula_of(&nowhere, NULL, operations, count);
}

/* Empty if the register is unchanged. */
static mv_formula place_of(Dwarf_Frame *frame, int number) {
    static const mv_viewpoint nowhere;
    Dwarf_Op room[3], *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0 ||
        (count > 0 && operations[count - 1].atom == DW_OP_stack_value))
        return (mv_formula){.is_spoilt = true};
    return mv_formula_of(&nowhere, NULL, operations, count);
}

static bool read_row(Dwfl_Module *file, uint64_t address, row *found) {
    static const int numbers[MV_PRESERVED] = {3, 6, 12, 13, 14, 15};
    Dwarf_Addr bias = 0;
    Dwarf_CFI *information = dwfl_module_eh_cfi(file, &bias);
    Dwarf_Frame *frame;
    bool is_of_signal = false;
    if (!information || dwarf_cfi_addrframe(information, address - bias, &frame) != 0) {
        information = dwfl_module_dwarf_cfi(file, &bias);
        if (!information || dwarf_cfi_addrframe(information, address - bias, &frame) != 0)
            return false;
    }
    *found = (row){.cfa = cfa_of(frame)};
    dwarf_frame_info(frame, NULL, &found->end, &is_of_signal);
    found->end += bias;
    mv_formula way_back = place_of(frame, RETURN_ADDRESS);
    bool is_usual = !is_of_signal && mv_formula_is_known(&found->cfa) && mv_formula_is_offset(&way_back, MV_CFA);
    for (int i = 0; i < MV_PRESERVED; i++) {
        found->saved[i] = place_of(frame, numbers[i]);
        found->saves |= found->saved[i].count > 0;
        is_usual &= !found->saved[i].is_spoilt;
    }
    free(frame);
    return is_usual;
}

bool mv_describe_frame(Dwfl_Module *file, uint64_t address, mv_site *site) {
    row found;
    if (!read_row(file, address, &found))
        return false;
    site->cfa = mv_formula_store(&found.cfa);
    for (int i = 0; i < MV_PRESERVED; i++)
        site->saved[i] = mv_formula_store(&found.saved[i]);
    return true;
}

/* A prologue tells of the registers that it has saved once the frame has its size. With none, it takes one step. */
mv_formula mv_stack_pointer_after_prologue(Dwfl_Module *file, uint64_t start, uint64_t address) {
    mv_formula value = {0};
    row at_call, each = {.end = start};
    if (!read_row(file, address, &at_call) || !mv_formula_is_offset(&at_call.cfa, MV_RSP))
        return (mv_formula){.is_spoilt = true};
    for (int i = 0; i < MOST_ROWS && each.end <= address && read_row(file, each.end, &each); i++) {
        if (at_call.saves ? each.saves : each.cfa.terms[0].number > (int64_t)sizeof(void *)) {
            mv_formula_push(&value, MV_CFA, -each.cfa.terms[0].number);
            break;
        }
    }
    value.is_spoilt = value.count == 0;
    return value;
}
