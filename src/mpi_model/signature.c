#include "mpi_model/signature.h"

#include "base/hash.h"

/* A sequence hashes to a polynomial in BASE modulo a prime; `shift` is BASE to the power of its length. */
#define PRIME (((uint64_t)1 << 61) - 1)
#define BASE 0x0a3b5c7d9e1f2435U

__extension__ typedef unsigned __int128 wide;

static uint64_t reduce(wide value) {
    uint64_t folded = (uint64_t)(value & PRIME) + (uint64_t)(value >> 61);
    folded = (folded & PRIME) + (folded >> 61);
    return folded >= PRIME ? folded - PRIME : folded;
}

mv_signature mv_signature_empty(void) {
    return (mv_signature){.shift = 1};
}

mv_signature mv_signature_of_basic(MPI_Datatype handle) {
    return (mv_signature){1, reduce(mv_hash_word(0, (uint64_t)handle)), BASE};
}

mv_signature mv_signature_join(mv_signature first, mv_signature second) {
    return (mv_signature){first.elements + second.elements, reduce((wide)first.hash * second.shift + second.hash),
                          reduce((wide)first.shift * second.shift)};
}

mv_signature mv_signature_repeat(mv_signature signature, MPI_Count times) {
    mv_signature result = mv_signature_empty();
    for (; times > 0; times /= 2) {
        if (times % 2)
            result = mv_signature_join(result, signature);
        if (times > 1)
            signature = mv_signature_join(signature, signature);
    }
    return result;
}
