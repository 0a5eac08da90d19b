/* What code that is compiled with -fsanitize=thread calls, in place of that sanitizer's runtime. Each executable and
 * shared library gets a hidden copy, so the calls are direct, and the binary still runs on real MPICH. */
#include "hooks/hooks.h"

#include <stdint.h>

#pragma weak mpiverse_access

#define TELL(start, bytes, how) \
    (mpiverse_access ? mpiverse_access(start, bytes, how, __builtin_return_address(0)) : (void)0)

#define PLAIN(name, bytes, how)       \
    void __tsan_##name(void *start) { \
        TELL(start, bytes, how);      \
    }

#define PLAIN_OF_SIZE(prefix, bytes, kind)                \
    PLAIN(prefix##read##bytes, bytes, (kind) | MV_LOAD)   \
    PLAIN(prefix##write##bytes, bytes, (kind) | MV_STORE) \
    PLAIN(prefix##read_write##bytes, bytes, (kind) | MV_STORE)

#define PLAIN_OF_KIND(prefix, kind) \
    PLAIN_OF_SIZE(prefix, 1, kind)  \
    PLAIN_OF_SIZE(prefix, 2, kind)  \
    PLAIN_OF_SIZE(prefix, 4, kind) PLAIN_OF_SIZE(prefix, 8, kind) PLAIN_OF_SIZE(prefix, 16, kind)

PLAIN_OF_KIND(, 0)
PLAIN_OF_KIND(unaligned_, 0)
PLAIN_OF_KIND(volatile_, MV_VOLATILE)
PLAIN_OF_KIND(unaligned_volatile_, MV_VOLATILE)
PLAIN(vptr_read, sizeof(void *), MV_LOAD)
PLAIN(vptr_update, sizeof(void *), MV_STORE)

void __tsan_read_range(void *start, size_t bytes) {
    TELL(start, bytes, MV_LOAD);
}

void __tsan_write_range(void *start, size_t bytes) {
    TELL(start, bytes, MV_STORE);
}

/* The linker's --wrap sends calls here. Clang 16 and later call the second name themselves. GNU ld also counts the
 * references of shared libraries, if they have no symbol version, and refuses those to a hidden symbol. */
#define WRAPPER __attribute__((visibility("protected")))

#define COPYING(name)                                                       \
    void *__real_##name(void *to, const void *from, size_t bytes);          \
    WRAPPER void *__wrap_##name(void *to, const void *from, size_t bytes) { \
        TELL(from, bytes, MV_LOAD);                                         \
        TELL(to, bytes, MV_STORE);                                          \
        return __real_##name(to, from, bytes);                              \
    }                                                                       \
    void *__tsan_##name(void *to, const void *from, size_t bytes) __attribute__((alias("__wrap_" #name)));

COPYING(memcpy)
COPYING(memmove)

void *__real_memset(void *to, int byte, size_t bytes);
WRAPPER void *__wrap_memset(void *to, int byte, size_t bytes) {
    TELL(to, bytes, MV_STORE);
    return __real_memset(to, byte, bytes);
}
void *__tsan_memset(void *to, int byte, size_t bytes) __attribute__((alias("__wrap_memset")));

/* These must do the operation too. Real MPICH may have threads, so all are sequentially consistent, and the arguments
 * that ask for an order are left out. */
typedef uint8_t word8;
typedef uint16_t word16;
typedef uint32_t word32;
typedef uint64_t word64;
typedef unsigned __int128 word128;

#define UPDATE(bits, name, result)                                                       \
    word##bits __tsan_atomic##bits##_##name(volatile word##bits *at, word##bits given) { \
        TELL(at, sizeof given, MV_ATOMIC | MV_STORE);                                    \
        for (;;) {                                                                       \
            word##bits old = *at;                                                        \
            if (__sync_bool_compare_and_swap(at, old, (word##bits)(result)))             \
                return old;                                                              \
        }                                                                                \
    }

#define COMPARE(bits, strength)                                                                          \
    int __tsan_atomic##bits##_compare_exchange_##strength(volatile word##bits *at, word##bits *expected, \
                                                          word##bits given) {                            \
        word##bits wanted = *expected, old = __sync_val_compare_and_swap(at, wanted, given);             \
        TELL(at, sizeof given, MV_ATOMIC | (old == wanted ? MV_STORE : MV_LOAD));                        \
        if (old != wanted)                                                                               \
            *expected = old;                                                                             \
        return old == wanted;                                                                            \
    }

/* On x86-64 a plain load of up to 8 bytes is atomic, and it works on memory that is read-only. */
#define ATOMICS(bits)                                                                                 \
    word##bits __tsan_atomic##bits##_load(volatile word##bits *at) {                                  \
        TELL(at, sizeof *at, MV_ATOMIC | MV_LOAD);                                                    \
        return sizeof *at <= sizeof(word64) ? *at : __sync_val_compare_and_swap(at, 0, 0);            \
    }                                                                                                 \
    word##bits __tsan_atomic##bits##_compare_exchange_val(volatile word##bits *at, word##bits wanted, \
                                                          word##bits given) {                         \
        word##bits old = __sync_val_compare_and_swap(at, wanted, given);                              \
        TELL(at, sizeof given, MV_ATOMIC | (old == wanted ? MV_STORE : MV_LOAD));                     \
        return old;                                                                                   \
    }                                                                                                 \
    COMPARE(bits, strong)                                                                             \
    COMPARE(bits, weak)                                                                               \
    UPDATE(bits, store, given)                                                                        \
    UPDATE(bits, exchange, given)                                                                     \
    UPDATE(bits, fetch_add, old + given)                                                              \
    UPDATE(bits, fetch_sub, old - given)                                                              \
    UPDATE(bits, fetch_and, (old & given))                                                            \
    UPDATE(bits, fetch_or, old | given)                                                               \
    UPDATE(bits, fetch_xor, old ^ given)                                                              \
    UPDATE(bits, fetch_nand, ~(old & given))

ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)
ATOMICS(128)

void __tsan_atomic_thread_fence(void) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

/* The rest is about threads. Headers that see the sanitizer call some of it. */
#define IGNORED(name)          \
    void __tsan_##name(void) { \
    }

IGNORED(init)
IGNORED(func_entry)
IGNORED(func_exit)
IGNORED(atomic_signal_fence)
IGNORED(ignore_thread_begin)
IGNORED(ignore_thread_end)
IGNORED(acquire)
IGNORED(release)
IGNORED(mutex_create)
IGNORED(mutex_destroy)
IGNORED(mutex_pre_lock)
IGNORED(mutex_post_lock)
IGNORED(mutex_pre_unlock)
IGNORED(mutex_post_unlock)
IGNORED(mutex_pre_signal)
IGNORED(mutex_post_signal)
IGNORED(mutex_pre_divert)
IGNORED(mutex_post_divert)
