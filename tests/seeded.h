/* Random numbers for property tests: the same on every machine. */
#ifndef MV_SEEDED_H
#define MV_SEEDED_H

#include <stdint.h>

/* From `least` to `most`, both included. */
static inline int mv_draw(uint64_t *state, int least, int most) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return least + (int)((*state >> 33) % (uint64_t)(most - least + 1));
}

#endif
