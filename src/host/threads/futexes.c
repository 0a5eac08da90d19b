/* An instruction that enters the kernel has no room for a jump, so it is replaced with one that is invalid. A seccomp
 * filter could catch it as it is, but would stay with every program that a copy starts. */
#include "host/threads/futexes.h"

#include "base/kernel.h"
#include "base/region.h"
#include "host/stepping/decoder.h"
#include "host/stepping/stepper.h"
#include "host/threads/syncs.h"
#include "host/timers.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unwind.h>

enum { MOST_PLACES = 1024, MOST_IMAGES = 64, LENGTH = 2 };

static const unsigned char enters_kernel[LENGTH] = {0x0f, 0x05}, is_invalid[LENGTH] = {0x0f, 0x0b};

static struct {
    const void *places[MOST_PLACES];
    int place_count;
    uintptr_t images[MOST_IMAGES]; /* that have been searched, by their start */
    int image_count;
    struct sigaction on_fault;
} caught;

static long wait_on(mv_sync *sync, const long *arguments, uint32_t bits, bool is_relative) {
    struct timespec end;
    mv_deadline deadline = {arguments[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC,
                            (const struct timespec *)arguments[3]};
    if (deadline.time && is_relative) {
        clock_gettime(deadline.clock, &end);
        end = mv_timespec_of(mv_nanoseconds_in(end) + mv_nanoseconds_in(*deadline.time));
        deadline.time = &end;
    }
    if (*(const volatile uint32_t *)sync->address != (uint32_t)arguments[2])
        return -EAGAIN;
    mv_thread_self()->awaited_bits = bits;
    return -mv_sync_wait(sync, mv_thread_self()->purpose, deadline);
}

static long wake_on(mv_sync *sync, int most, uint32_t bits) {
    int count = 0;
    if (sync->is_internal) /* at a barrier of OpenMP, whose last thread wakes the others */
        mv_sync_follow_waiters(sync);
    mv_the_thread_client->catch_up();
    for (mv_link *link = sync->waiters.first, *next; link && count < most; link = next) {
        mv_host_thread *waiter = MV_CONTAINER(link, mv_host_thread, in_queue);
        next = link->next;
        if (waiter->awaited_bits & bits) {
            mv_sync_wake(waiter);
            count++;
        }
    }
    if (count > 0)
        mv_the_thread_client->give_way(false);
    return count;
}

/* Waiters may always wake in vain, so none need be moved to another futex. */
long mv_futex(const long arguments[6], const void *caller) {
    mv_sync *sync = mv_sync_at((const void *)arguments[0], caller);
    bool is_of_openmp = mv_is_in_openmp_runtime(caller);
    mv_thread_self()->purpose =
        is_of_openmp ? "for the other threads of its team" : "for a future or an atomic variable";
    sync->is_internal = is_of_openmp;
    sync->may_be_lock = !is_of_openmp && !mv_is_in_cxx_runtime(caller);
    switch (arguments[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
        return wait_on(sync, arguments, FUTEX_BITSET_MATCH_ANY, true);
    case FUTEX_WAIT_BITSET:
        return wait_on(sync, arguments, (uint32_t)arguments[5], false);
    case FUTEX_WAKE:
        return wake_on(sync, (int)arguments[2], FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAKE_BITSET:
        return wake_on(sync, (int)arguments[2], (uint32_t)arguments[5]);
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
        return wake_on(sync, MV_ALL_WAITERS, FUTEX_BITSET_MATCH_ANY);
    default:
        mv_process_refuse("a futex operation other than waiting, waking and requeueing");
    }
}

static bool is_caught(const void *place) {
    for (int i = 0; i < caught.place_count; i++)
        if (caught.places[i] == place)
            return true;
    return false;
}

/* On the thread's own stack, where it may wait. */
static void on_invalid_instruction(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    int kept_errno = errno;
    mv_stepper_interrupt(context);
    const char *place = (const char *)registers[REG_RIP];
    if (!is_caught(place)) {
        caught.on_fault.sa_sigaction(number, info, context);
        return;
    }
    const long words[] = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                          registers[REG_R10], registers[REG_R8],  registers[REG_R9]};
    registers[REG_RIP] += LENGTH;
    if (registers[REG_RAX] == SYS_futex && mv_has_threads()) {
        mv_thread_self()->is_trapped = true;
        registers[REG_RAX] = mv_futex(words, place + LENGTH);
        mv_thread_self()->is_trapped = false;
    } else {
        long result = MV_REAL(syscall)(registers[REG_RAX], words[0], words[1], words[2], words[3], words[4], words[5]);
        registers[REG_RAX] = result == -1 ? -errno : result;
    }
    mv_stepper_resume(context);
    errno = kept_errno;
}

static void catch_at(unsigned char *place) {
    char *page = (char *)place - (uintptr_t)place % MV_PAGE;
    size_t bytes = (size_t)((char *)place + LENGTH - page);
    if (caught.place_count == MOST_PLACES || MV_KERNEL(mprotect, page, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        mv_process_refuse("threads of a library that calls the kernel in ways that cannot be caught");
    if (caught.place_count == 0) {
        struct sigaction action = {.sa_sigaction = on_invalid_instruction, .sa_flags = SA_SIGINFO | SA_NODEFER};
        MV_REAL(sigaction)(SIGILL, &action, &caught.on_fault);
    }
    caught.places[caught.place_count++] = place;
    memcpy(place, is_invalid, LENGTH);
    MV_KERNEL(mprotect, page, bytes, PROT_READ | PROT_EXEC);
}

/* It is an instruction, and its function has put the number of the call into a register before. */
static bool calls_futex(unsigned char *place) {
    static const unsigned char number[] = {SYS_futex, 0, 0, 0};
    const unsigned char *start = _Unwind_FindEnclosingFunction(place + 1);
    if (!start || !(mv_is_in_openmp_runtime(place) || memmem(start, (size_t)(place - start), number, sizeof number)))
        return false;
    uintptr_t next = (uintptr_t)start;
    while (next < (uintptr_t)place) {
        uintptr_t end = is_caught((const void *)next) ? next + LENGTH : mv_decode(next).end;
        if (end <= next)
            return false;
        next = end;
    }
    return next == (uintptr_t)place;
}

static int search_image(struct dl_phdr_info *info, size_t size, void *image) {
    (void)size;
    if (info->dlpi_addr != ((const mv_image *)image)->bias)
        return 0;
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
        unsigned char *place = (unsigned char *)(info->dlpi_addr + header->p_vaddr), *end = place + header->p_filesz;
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_X))
            continue;
        for (; (place = memmem(place, (size_t)(end - place), enters_kernel, LENGTH)); place += LENGTH)
            if (calls_futex(place))
                catch_at(place);
    }
    return 1;
}

void mv_futexes_catch_in(const void *code) {
    const mv_image *image = mv_image_at(code);
    for (int i = 0; image && i < caught.image_count; i++)
        if (caught.images[i] == image->low)
            return;
    if (!image || !image->own)
        return;
    if (caught.image_count < MOST_IMAGES)
        caught.images[caught.image_count++] = image->low;
    dl_iterate_phdr(search_image, (void *)image);
}
