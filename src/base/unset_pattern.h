/* What `check` leaves in memory that a rank has never set, or has freed.
 *
 * It is one byte, repeated. Neighbouring ranks have different ones: one makes huge negative numbers and the other huge
 * positive ones, so that a minimum and a maximum both go wrong. Both are true as a flag, and fault as a pointer.
 * Neither is a NaN, which a test such as `error > tolerance` would let pass. */
#ifndef MV_UNSET_PATTERN_H
#define MV_UNSET_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MV_UNSET_ON_EVEN = 0xeb, MV_UNSET_ON_ODD = 0x6b };

static inline uint64_t mv_word_of(uint8_t byte) {
    return byte * 0x0101010101010101U;
}

/* Whether a number of 4 or 8 bytes is either pattern, or has been counted up or down from it. */
static inline bool mv_looks_unset(uint64_t value, size_t bytes) {
    const uint64_t mask = UINT64_MAX >> (64 - 8 * bytes), reach = 1 << 16;
    return ((value - mv_word_of(MV_UNSET_ON_EVEN) + reach) & mask) <= 2 * reach ||
           ((value - mv_word_of(MV_UNSET_ON_ODD) + reach) & mask) <= 2 * reach;
}

#endif
