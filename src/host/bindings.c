/* Unwinding takes longer than most MPI calls do, so the size of each frame of the library is learnt once. */
#include "host/bindings.h"

#include "host/images.h"

#include <unwind.h>

enum { SLOTS = 4093, DWARF_RBP = 6 };

typedef struct frame {
    uintptr_t return_address; /* into the frame's function */
    uintptr_t bytes;
} frame;

struct mv_bindings mv_bindings;
static frame known[SLOTS];

void mv_bindings_prepare(void) {
    const mv_image *image = mv_image_named("libmpichfort") ?: mv_image_named("libmpifort");
    image = image ? image : mv_image_named("libmpi_usempif08");
    if (image)
        mv_bindings = (struct mv_bindings){image->low, image->high - image->low, true};
    mv_bindings.has_fortran |= mv_program_needs("libmpi_mpifh");
}

typedef struct walk {
    uintptr_t return_address, stack, frame_pointer; /* of the latest frame in the library */
    const void *site;
} walk;

static _Unwind_Reason_Code learn_frame(struct _Unwind_Context *context, void *argument) {
    walk *last = argument;
    uintptr_t address = _Unwind_GetIP(context), stack = _Unwind_GetCFA(context);
    bool may_vary = last->frame_pointer >= last->stack && last->frame_pointer < stack; /* as with alloca */
    if (last->return_address && !may_vary)
        known[last->return_address % SLOTS] = (frame){last->return_address, stack - last->stack};
    if (mv_is_in_bindings((const void *)address)) {
        *last = (walk){address, stack, _Unwind_GetGR(context, DWARF_RBP), (const void *)address};
    } else if (last->return_address) {
        last->site = (const void *)address;
        return _URC_END_OF_STACK;
    }
    return _URC_NO_REASON;
}

const void *mv_caller_of_bindings(const void *start) {
    const char *stack = start;
    for (;;) {
        const void *address = ((const void *const *)stack)[-1];
        const frame *found = &known[(uintptr_t)address % SLOTS];
        if (!mv_is_in_bindings(address))
            return address;
        if (found->return_address != (uintptr_t)address) {
            walk last = {.site = address};
            _Unwind_Backtrace(learn_frame, &last);
            return last.site;
        }
        stack += found->bytes;
    }
}
