/* mpiverse's own descriptors, which must survive a copy that closes all it finds. */
#include "host/libc_descriptors.h"
#include "host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Programs pick small numbers, and round ones. */
enum { FIRST_KEPT = 33, TRACKED = 1 << 20 };

typedef enum role { FREE, SPARE, KEPT, KEPT_FOR_NOW } role;

static unsigned char roles[TRACKED];
static int end; /* of those that have had a role */

static role role_of(int descriptor) {
    return descriptor >= 0 && descriptor < end ? roles[descriptor] : FREE;
}

static void give_role(int descriptor, role given) {
    if (descriptor < 0 || descriptor >= TRACKED)
        return;
    roles[descriptor] = given;
    end = MV_MAX(end, descriptor + 1);
}

int mv_keep_descriptor(int descriptor) {
    int kept = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_KEPT);
    if (kept >= 0)
        close(descriptor);
    kept = kept < 0 ? descriptor : kept;
    give_role(kept, KEPT);
    return kept;
}

bool mv_is_kept_descriptor(int descriptor) {
    return role_of(descriptor) >= KEPT;
}

void mv_note_kept_descriptor(int descriptor, bool is_kept) {
    give_role(descriptor, is_kept ? KEPT_FOR_NOW : FREE);
}

void mv_note_spare_descriptor(int descriptor) {
    if (role_of(descriptor) == FREE)
        give_role(descriptor, SPARE);
}

void mv_note_loss_of_descriptor(int descriptor) {
    if (role_of(descriptor) == SPARE)
        mv_spoil_reset();
}

void mv_descriptors_reset(void) {
    for (; end > 0 && (roles[end - 1] == FREE || roles[end - 1] == KEPT_FOR_NOW); end--)
        roles[end - 1] = FREE;
}

MV_EXPORT int close_range(unsigned first, unsigned last, int flags);
MV_EXPORT void closefrom(int first);

int close_range(unsigned first, unsigned last, int flags) {
    if (!mv_running || flags != 0 || first > last)
        return (int)syscall(SYS_close_range, first, last, flags);
    for (; first <= last && first < (unsigned)end; first++)
        close((int)first);
    return first <= last ? (int)syscall(SYS_close_range, first, last, 0) : 0;
}

void closefrom(int first) {
    if (close_range((unsigned)MV_MAX(first, 0), ~0U, 0) != 0 && errno == ENOSYS)
        for (long descriptor = first, limit = sysconf(_SC_OPEN_MAX); descriptor < limit; descriptor++)
            close((int)descriptor);
}
