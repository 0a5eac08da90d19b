#include "host/layer/stack.h"

#include "base/poison.h"
#include "base/stack_call.h"

#include <stdint.h>
#include <sys/mman.h>

enum { STACK_BYTES = 512 << 10 };

static _Thread_local __attribute__((tls_model("initial-exec"))) long bottom;

long mv_on_layer_stack(mv_call_handler *handler, mv_system_call *call) {
    if (bottom <= 0)
        bottom = mv_kernel(SYS_mmap, 0, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_STACK, -1, 0);
    if (bottom <= 0 || (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom < STACK_BYTES)
        return handler(call);
    MV_UNPOISON((void *)bottom, STACK_BYTES);
    return mv_call_on_stack(call, (void (*)(void))handler, (char *)bottom + STACK_BYTES);
}
