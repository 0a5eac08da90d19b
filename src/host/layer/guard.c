#include "host/layer/guard.h"

#include "base/alloc.h"
#include "base/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <sys/prctl.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define SKIP_IF(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, count, 0)
#define NEEDS_PASS LOAD(args[5]), SKIP_IF((uint32_t)MV_PASS, 1), RETURN(SECCOMP_RET_TRAP), RETURN(SECCOMP_RET_ALLOW)
#define CHANGES(name) SKIP_UNLESS(SYS_##name, 4), NEEDS_PASS
#define OPENS(name, flags)                         \
    SKIP_UNLESS(SYS_##name, 6), LOAD(args[flags]), \
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_ACCMODE | O_CREAT | O_TRUNC, 0, 3), NEEDS_PASS
/* Programs expect that a kernel may lack these, and then do without. */
#define ABSENT(name) SKIP_UNLESS(SYS_##name, 1), RETURN(SECCOMP_RET_ERRNO | ENOSYS)

static struct sock_filter rules[] = {
    // clang-format off
    LOAD(arch), SKIP_IF(AUDIT_ARCH_X86_64, 1), RETURN(SECCOMP_RET_TRAP),
    LOAD(nr),
    OPENS(open, 1), OPENS(openat, 2), ABSENT(openat2), ABSENT(io_uring_setup),
    CHANGES(creat), CHANGES(truncate), CHANGES(mkdir), CHANGES(mkdirat), CHANGES(mknod), CHANGES(mknodat),
    CHANGES(symlink), CHANGES(symlinkat), CHANGES(link), CHANGES(linkat),
    CHANGES(rename), CHANGES(renameat), CHANGES(renameat2), CHANGES(unlink), CHANGES(unlinkat), CHANGES(rmdir),
    CHANGES(chmod), CHANGES(fchmod), CHANGES(fchmodat), CHANGES(fchmodat2),
    CHANGES(chown), CHANGES(lchown), CHANGES(fchown), CHANGES(fchownat),
    CHANGES(utime), CHANGES(utimes), CHANGES(futimesat), CHANGES(utimensat),
    CHANGES(setxattr), CHANGES(lsetxattr), CHANGES(fsetxattr),
    CHANGES(removexattr), CHANGES(lremovexattr), CHANGES(fremovexattr),
    RETURN(SECCOMP_RET_ALLOW),
    // clang-format on
};

/* Under an emulator that has no filters, the layer works without. The flag spares the slow defences against Spectre. */
void mv_guard_files(void) {
    MV_KERNEL(prctl, PR_SET_NO_NEW_PRIVS, 1);
    MV_KERNEL(seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
              (&(struct sock_fprog){MV_COUNT_OF(rules), rules}));
}
