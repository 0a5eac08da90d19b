#include "base/kernel.h"

long mv_kernel(long number, long a, long b, long c, long d, long e, long f) {
    register long fourth __asm__("r10") = d, fifth __asm__("r8") = e, sixth __asm__("r9") = f;
    /* The pass must not linger in its register, where it would serve the program's next call. */
    __asm__ volatile("syscall; xor %%r9d, %%r9d"
                     : "+a"(number), "+r"(sixth)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth)
                     : "rcx", "r11", "memory", "cc");
    return number;
}

long mv_forward(const mv_system_call *call) {
    const long *given = call->arguments;
    return mv_kernel(call->number, given[0], given[1], given[2], given[3], given[4], given[5]);
}
