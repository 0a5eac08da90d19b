/* The sizes that both allocators round blocks up to: steps of 16 bytes up to 128, then four steps per doubling. */
#ifndef MV_SIZE_CLASSES_H
#define MV_SIZE_CLASSES_H

#include <stddef.h>

enum { MV_SIZE_CLASSES = 168 };

static inline unsigned mv_size_class_of(size_t bytes) {
    if (bytes <= 128)
        return bytes ? (unsigned)(bytes - 1) / 16 : 0;
    unsigned power = 63 - (unsigned)__builtin_clzl(bytes - 1);
    return 8 + (power - 7) * 4 + (unsigned)(((bytes - 1) >> (power - 2)) & 3);
}

static inline size_t mv_size_class_bytes(unsigned size_class) {
    if (size_class < 8)
        return (size_t)(size_class + 1) * 16;
    return (size_t)(5 + size_class % 4) << (3 + size_class / 4);
}

#endif
