/* Finds the addresses that a rank stores in a shared window. */
#ifndef MV_ADDRESS_SHARED_CELLS_H
#define MV_ADDRESS_SHARED_CELLS_H

#include <stdint.h>

/* At the start of an execution. As the rank enters its next call, `found` hears of each number that may be an address.
 * It may be NULL. */
void mv_shared_cells_begin(void (*found)(char *cell, uintptr_t number));

#endif
