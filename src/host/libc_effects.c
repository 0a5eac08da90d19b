/* State that lies outside a copy's stack, globals and heap, as far as a fingerprint must know of it. A call that looks
 * at a file or writes to one counts as a change, and small mappings are hashed. */
#include "host/libc_effects.h"
#include "base/hash.h"
#include "base/region.h"
#include "host/files/copying.h"
#include "host/images.h"
#include "host/mappings.h"
#include "host/process.h"
#include "host/releases.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LARGEST_HASHED = 16 << 20 };

/* mpiverse's own calls, such as those that send a finding, are none of the copy's. */
static bool is_from_copy(const void *caller) {
    const mv_image *image = mv_running ? mv_image_at(caller) : NULL;
    return image && (image->own || image->resettable);
}

void mv_forget_mappings(mv_range range) {
    for (int i = 0; i < mv_running->mappings.count; i++) {
        mv_range *known = &mv_running->mappings.items[i];
        if (range.start < known->start + known->bytes && known->start < range.start + range.bytes) {
            *known = mv_running->mappings.items[--mv_running->mappings.count];
            i--;
        }
    }
}

/* A reset does not follow these either. A mapping that changes is no longer hashed. */
static void forget_mappings(const void *caller, char *start, size_t bytes) {
    if (!is_from_copy(caller))
        return;
    mv_spoil_reset();
    mv_forget_mappings((mv_range){start, bytes});
}

MV_EXPORT void *mmap(void *at, size_t bytes, int protection, int flags, int descriptor, off_t offset) {
    char *start = (char *)syscall(SYS_mmap, at, bytes, protection, flags, descriptor, offset);
    if (start == MAP_FAILED || !is_from_copy(__builtin_return_address(0)))
        return start;
    forget_mappings(__builtin_return_address(0), start, bytes);
    mv_note_mapped((mv_range){start, bytes}, protection, flags, at ? NULL : __builtin_return_address(0));
    if (protection & PROT_WRITE && flags & MAP_ANONYMOUS && bytes <= LARGEST_HASHED)
        MV_PUSH(mv_running->mappings, (mv_range){start, bytes});
    return start;
}

MV_EXPORT void *mmap64(void *at, size_t bytes, int protection, int flags, int descriptor, off64_t offset)
    __attribute__((alias("mmap")));

MV_EXPORT int munmap(void *start, size_t bytes) {
    if (mv_before_release && is_from_copy(__builtin_return_address(0)))
        mv_before_release((mv_range){start, bytes}, MV_UNMAPS);
    mv_forget_file_mappings(start, bytes);
    forget_mappings(__builtin_return_address(0), start, bytes);
    int result = (int)syscall(SYS_munmap, start, bytes);
    if (result == 0 && is_from_copy(__builtin_return_address(0)))
        mv_note_unmapped((mv_range){start, bytes});
    return result;
}

MV_EXPORT int mprotect(void *start, size_t bytes, int protection) {
    forget_mappings(__builtin_return_address(0), start, bytes);
    int result = (int)syscall(SYS_mprotect, start, bytes, protection);
    if (result == 0 && is_from_copy(__builtin_return_address(0)))
        mv_note_protected((mv_range){start, bytes}, protection);
    return result;
}

MV_EXPORT void *mremap(void *start, size_t bytes, size_t new_bytes, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *target = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    forget_mappings(__builtin_return_address(0), start, bytes);
    mv_forget_file_mappings(start, bytes);
    char *moved = (char *)syscall(SYS_mremap, start, bytes, new_bytes, flags, target);
    if (moved != MAP_FAILED && is_from_copy(__builtin_return_address(0)))
        mv_note_remapped((mv_range){start, bytes}, (mv_range){moved, new_bytes});
    return moved;
}

/* The break is the process's, so a page at either end may hold another's memory too. */
MV_EXPORT void *sbrk(intptr_t bytes) {
    char *old = MV_REAL(sbrk)(bytes);
    if (old == MAP_FAILED || bytes == 0 || !is_from_copy(__builtin_return_address(0)))
        return old;
    size_t head = (uintptr_t)old % MV_PAGE, rest = -(uintptr_t)(old + bytes) % MV_PAGE;
    mv_spoil_reset();
    if (bytes > 0)
        mv_note_mapped((mv_range){old - head, head + (size_t)bytes}, PROT_READ | PROT_WRITE, MAP_PRIVATE, NULL);
    else if ((size_t)-bytes > rest)
        mv_note_unmapped((mv_range){old + bytes + rest, (size_t)-bytes - rest});
    return old;
}

uint64_t mv_effects_hash(uint64_t hash) {
    for (int i = 0; i < mv_running->mappings.count; i++)
        hash = mv_hash_bytes(hash, mv_running->mappings.items[i].start, mv_running->mappings.items[i].bytes);
    return mv_hash_word(hash, mv_running->file_calls);
}
