/* Memory whose contents the program does not care about. However much a copy asks for, its pages repeat one small piece
 * of real memory.
 *
 * All copies use the same piece, at the same addresses, so the kernel's tables do not grow with their number. After
 * mv_folding_keep_apart each has a piece of its own: what one writes then never decides what another does. */
#ifndef MV_FOLDING_H
#define MV_FOLDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void mv_folding_keep_apart(int count);
/* Clears the pieces. */
void mv_folding_reset(void);
/* What all copies have asked for since. */
size_t mv_folded_bytes(void);

/* For the running copy. These give ordinary memory where they cannot fold, and `free` takes either. */
void *mv_folded_alloc(size_t bytes);
/* Only the whole pages from bounds[2i] up to bounds[2i + 1] are folded. */
void *mv_folded_alloc_partly(size_t bytes, const size_t *bounds, int ranges);
/* 0 for any other pointer. */
size_t mv_folded_size(const void *block);
void mv_folded_free(void *block);
void *mv_folded_realloc(void *block, size_t bytes);
/* Does any of these addresses lie in a block of the running copy? */
bool mv_is_folded(uintptr_t low, uintptr_t high);
uint64_t mv_folded_hash(uint64_t hash);

#endif
