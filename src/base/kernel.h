/* System calls that go past the C library, and so past the layer. */
#ifndef MV_KERNEL_H
#define MV_KERNEL_H

#include <sys/syscall.h>

/* As the sixth argument, which no call that changes a file has, this takes a call past host/layer/guard.h. */
#define MV_PASS 0x6d70697665727365L

#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452
#endif

typedef struct mv_system_call {
    long number;
    long arguments[6];
    const void *caller; /* the return address of the C library's wrapper, in its place on the stack */
} mv_system_call;

/* Returns as mv_kernel does, and may change the call. */
typedef long mv_call_handler(mv_system_call *call);

/* These return what the kernel does: a failure is a negated errno. */
long mv_kernel(long number, long a, long b, long c, long d, long e, long f);
/* Makes the call as it stands. */
long mv_forward(const mv_system_call *call);

#define MV_KERNEL(name, ...) MV_KERNEL_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0)
#define MV_KERNEL_PADDED(number, a, b, c, d, e, ...) \
    mv_kernel(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), MV_PASS)

#endif
