#include "host/registers.h"

__attribute__((used)) mv_registers mv_entry_registers;
__attribute__((used)) bool mv_clears_stack;
__attribute__((used)) void (*mv_after_call)(void);

__asm__(".pushsection .text\n.globl mv_return_cleanly\n.hidden mv_return_cleanly\n"
        ".type mv_return_cleanly, @function\nmv_return_cleanly:\n"
        "    .cfi_startproc\n"
        "    cmpq $0, mv_after_call(%rip)\n"
        "    je 2f\n"
        "    push %rdi\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    call *mv_after_call(%rip)\n"
        "    pop %rdi\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "2:  mov %edi, %edx\n"
        "    cmpb $0, mv_clears_stack(%rip)\n"
        "    je 1f\n"
        "    lea -4096(%rsp), %rdi\n"
        "    mov $4096, %ecx\n"
        "    xor %eax, %eax\n"
        "    rep stosb\n"
        "    .irp register, esi, r8d, r9d, r10d, r11d\n"
        "    xor %\\register, %\\register\n"
        "    .endr\n"
        "    .irp number, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    pxor %xmm\\number, %xmm\\number\n"
        "    .endr\n"
        "1:  mov %edx, %eax\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size mv_return_cleanly, . - mv_return_cleanly\n.popsection\n");
