#include "host/registers.h"

__attribute__((used)) mv_registers mv_entry_registers;
__attribute__((used)) bool mv_clears_stack;

__asm__(".pushsection .text\n.globl mv_return_cleanly\n.hidden mv_return_cleanly\n"
        ".type mv_return_cleanly, @function\nmv_return_cleanly:\n"
        "    .cfi_startproc\n"
        "    mov %edi, %edx\n"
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
