/* The orders in which ranks use a file's shared pointer, and in which accesses take effect in atomic mode.
 *
 * Both go by tokens, one for each member: whoever changes the pointer takes them all, and one who reads it takes its
 * own. Likewise an atomic access takes all the tokens of its own claim, and its member's token of each earlier claim
 * that it conflicts with. So only uses that conflict are ever ordered. */
#ifndef MV_IO_ORDERS_H
#define MV_IO_ORDERS_H

#include "io/protocol.h"

extern const mv_io_protocol mv_io_orders;

void mv_io_orders_begin(void);

#endif
