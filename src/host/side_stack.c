#include "host/side_stack.h"

#include "base/stack_call.h"

const void *mv_on_side_stack(const void *argument, const void *(*task)(const void *)) {
    static _Alignas(16) char stack[64 << 10];
    return (const void *)mv_call_on_stack(argument, (void (*)(void))task, stack + sizeof stack);
}
