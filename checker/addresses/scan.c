#include "checker/addresses/scan.h"

#include <emmintrin.h>
#include <string.h>

/* The sixth byte of an address is above this and below 128, and the two after it are 0. */
enum { SIXTH = 5, BELOW_ANY_SIXTH = 15 };

bool mv_may_hold_addresses(const mv_datatype *type) {
    return !type->basic || !(type->basic->family & (MV_FAMILY_FLOAT | MV_FAMILY_COMPLEX));
}

/* A bit for each of 16 offsets. */
static unsigned candidates_at(const char *start) {
    const char *sixth = start + SIXTH;
    __m128i high = _mm_or_si128(_mm_loadu_si128((const void *)(sixth + 1)), _mm_loadu_si128((const void *)(sixth + 2)));
    __m128i is_large = _mm_cmpgt_epi8(_mm_loadu_si128((const void *)sixth), _mm_set1_epi8(BELOW_ANY_SIXTH));
    return (unsigned)_mm_movemask_epi8(_mm_and_si128(is_large, _mm_cmpeq_epi8(high, _mm_setzero_si128())));
}

size_t mv_next_address(const char *packed, size_t from, size_t bytes, uintptr_t *address) {
    unsigned found = 0;
    while (from + sizeof(__m128i) + sizeof *address <= bytes && !(found = candidates_at(packed + from)))
        from += sizeof(__m128i);
    for (from += found ? (size_t)__builtin_ctz(found) : 0; from + sizeof *address <= bytes; from++) {
        memcpy(address, packed + from, sizeof *address);
        uintptr_t high = *address >> 8 * SIXTH;
        if (high > BELOW_ANY_SIXTH && high <= INT8_MAX)
            return from;
    }
    return bytes;
}
