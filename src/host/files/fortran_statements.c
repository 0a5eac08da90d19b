/* The compiler describes a statement in a block on the stack, which the runtime keeps a preserved register on. The
 * layouts are those of libgfortran.so.5. */
#include "host/files/fortran_statements.h"

#include "host/process.h"
#include "host/stacks.h"

#include <string.h>
#include <strings.h>
#include <unwind.h>

/* Offsets in a block, and its flags. */
enum { SOURCE = 8, ACCESS = 96, POSITION = 136, FURTHER_FLAGS = 376 };
enum { HAS_ACCESS = 1 << 10, HAS_POSITION = 1 << 13, HAS_SIZE = 1 << 6 };
enum { PRESERVED = 6, SMALLEST_BLOCK = 384 };

/* The outermost frame of the runtime. */
typedef struct entry {
    const void *code;
    uintptr_t registers[PRESERVED];
} entry;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument) {
    static const int preserved[PRESERVED] = {3, 6, 12, 13, 14, 15}; /* as DWARF numbers them */
    entry *found = argument;
    const void *code = (const void *)_Unwind_GetIP(context);
    if (!mv_is_in_fortran_runtime(code))
        return mv_is_own_code(code) ? _URC_END_OF_STACK : _URC_NO_REASON;
    found->code = code;
    for (int i = 0; i < PRESERVED; i++)
        found->registers[i] = _Unwind_GetGR(context, preserved[i]);
    return _URC_NO_REASON;
}

__attribute__((no_sanitize("address"))) static uintptr_t word_in(uintptr_t block, size_t offset) {
    return *(const uintptr_t *)(block + offset);
}

/* A block names its source file. 0 unless the runtime has been entered by that function. */
static uintptr_t block_for(const char *function) {
    entry found = {0};
    Dl_info symbol;
    _Unwind_Backtrace(visit, &found);
    if (!found.code || !dladdr(found.code, &symbol) || !symbol.dli_sname || strcmp(symbol.dli_sname, function) != 0 ||
        !strstr(symbol.dli_fname, ".so.5"))
        return 0;
    for (const uintptr_t *each = found.registers; each < found.registers + PRESERVED; each++) {
        uintptr_t depth = (uintptr_t)mv_stack_top(mv_running->id) - *each;
        if (*each % sizeof *each == 0 && depth >= SMALLEST_BLOCK && depth <= mv_stack_bytes(mv_running->id) &&
            mv_is_own_code((const void *)word_in(*each, SOURCE)) &&
            !mv_is_in_fortran_runtime((const void *)word_in(*each, SOURCE)))
            return *each;
    }
    return 0;
}

/* The runtime has accepted the text, and no other begins so. */
static bool says_append(uintptr_t block, unsigned flag, size_t offset) {
    return word_in(block, 0) & flag && strncasecmp((const char *)word_in(block, offset), "ap", 2) == 0;
}

bool mv_fortran_opens_at_end(void) {
    uintptr_t block = block_for("_gfortran_st_open");
    return block && (says_append(block, HAS_POSITION, POSITION) || says_append(block, HAS_ACCESS, ACCESS));
}

bool mv_fortran_inquires_size(void) {
    uintptr_t block = block_for("_gfortran_st_inquire");
    return block && (int32_t)word_in(block, 0) < 0 && word_in(block, FURTHER_FLAGS) & HAS_SIZE;
}
