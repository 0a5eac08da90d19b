#include "host/layer/stack.h"

#include "base/poison.h"

#include <stdint.h>
#include <sys/mman.h>

enum { STACK_BYTES = 512 << 10 };

static _Thread_local __attribute__((tls_model("initial-exec"))) long bottom;

long mv_call_on_stack(mv_system_call *call, mv_call_handler *handler, long top);

__asm__(".pushsection .text\n.globl mv_call_on_stack\n.hidden mv_call_on_stack\n"
        ".type mv_call_on_stack, @function\nmv_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register rbp\n"
        "    mov %rdx, %rsp\n"
        "    call *%rsi\n"
        "    .irp register, ecx, edx, esi, edi, r8d, r9d, r10d, r11d\n"
        "    xor %\\register, %\\register\n"
        "    .endr\n"
        "    .irp number, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    pxor %xmm\\number, %xmm\\number\n"
        "    .endr\n"
        "    leave\n"
        "    .cfi_def_cfa rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size mv_call_on_stack, . - mv_call_on_stack\n.popsection\n");

long mv_on_layer_stack(mv_call_handler *handler, mv_system_call *call) {
    if (bottom <= 0)
        bottom = mv_kernel(SYS_mmap, 0, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_STACK, -1, 0);
    if (bottom <= 0 || (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom < STACK_BYTES)
        return handler(call);
    MV_UNPOISON((void *)bottom, STACK_BYTES);
    return mv_call_on_stack(call, handler, bottom + STACK_BYTES);
}
