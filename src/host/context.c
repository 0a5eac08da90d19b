#include "host/context.h"

#include <stdint.h>

/* What mv_context_switch leaves on a stack, from the lowest address up. */
typedef struct frame {
    uint32_t mxcsr;
    uint16_t x87_control, x87_status;
    void *r15, *r14, *r13, *r12;
    void (*rbx)(void);
    void *rbp;
    void (*resume_at)(void);
} frame;

void mv_context_begin(void);

__asm__(".pushsection .text\n"
        ".globl mv_context_switch, mv_context_begin, mv_context_visit\n"
        ".hidden mv_context_switch, mv_context_begin, mv_context_visit\n"
        ".type mv_context_switch, @function\n"
        "mv_context_switch:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    sub $8, %rsp\n"
        "    stmxcsr (%rsp); fnstcw 4(%rsp); fnstsw 6(%rsp)\n"
        "    mov (%rsp), %ecx; movzwl 4(%rsp), %edx; movzbl 6(%rsp), %eax\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    xor 6(%rsp), %al\n" /* the flags of exceptions can only be loaded with all else, which is slow */
        "    jnz 2f\n"
        "    xor (%rsp), %ecx; xor 4(%rsp), %dx; or %edx, %ecx\n" /* even the modes are slow to load */
        "    jnz 3f\n"
        "1:  add $8, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        "2:  fnstenv -32(%rsp); xor %al, -28(%rsp); movw $0x37f, -32(%rsp); fldenv -32(%rsp)\n"
        "3:  ldmxcsr (%rsp); fldcw 4(%rsp)\n"
        "    jmp 1b\n"
        ".type mv_context_visit, @function\n"
        "mv_context_visit:\n"
        "    .cfi_startproc\n"
        "    push %rbx; mov %rsp, %rbx; mov %rdi, %rsp\n"
        "    .cfi_def_cfa_offset 64\n"
        "    .cfi_offset rbp, -16; .cfi_offset rbx, -24; .cfi_offset r12, -32\n"
        "    .cfi_offset r13, -40; .cfi_offset r14, -48; .cfi_offset r15, -56\n"
        "    mov %rdx, %rdi; call *%rsi\n"
        "    mov %rbx, %rsp; pop %rbx\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".type mv_context_begin, @function\n"
        "    .cfi_startproc\n"
        "    .cfi_undefined rip\n" /* unwinders stop here */
        "    nop\n"
        "mv_context_begin:\n"
        "    call *%rbx\n"
        "    ud2\n"
        "    .cfi_endproc\n"
        ".popsection\n");

void *mv_context_new_stack(char *top, void (*entry)(void)) {
    frame *first = (frame *)(top - (uintptr_t)top % 16) - 1;
    *first = (frame){.mxcsr = 0x1f80, .x87_control = 0x37f, .rbx = entry, .resume_at = mv_context_begin};
    return first;
}

void mv_context_inherit_modes(void *fresh) {
    frame *first = fresh;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(first->mxcsr), "=m"(first->x87_control));
}

uint64_t mv_context_floating_point(const void *suspended) {
    frame live;
    if (!suspended)
        __asm__ volatile("stmxcsr %0; fnstcw %1; fnstsw %2"
                         : "=m"(live.mxcsr), "=m"(live.x87_control), "=m"(live.x87_status));
    const frame *saved = suspended ? suspended : &live;
    return saved->mxcsr | (uint64_t)saved->x87_control << 32 | (uint64_t)(uint8_t)saved->x87_status << 48;
}
