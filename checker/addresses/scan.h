/* Finds what may be an address in packed data, at any alignment. */
#ifndef MV_ADDRESS_SCAN_H
#define MV_ADDRESS_SCAN_H

#include "mpi_model/datatype.h"

#include <stdint.h>

/* False for floating-point numbers. */
bool mv_may_hold_addresses(const mv_datatype *type);
/* The first offset from `from` on whose 8 bytes are in the range of a process's addresses; `bytes` if there is none. */
size_t mv_next_address(const char *packed, size_t from, size_t bytes, uintptr_t *address);

#endif
