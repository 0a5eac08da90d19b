/* Functions of the program's get their arguments in its dialect. Each of these calls the body that is given such
 * functions, and puts proxies in front of them. */
#ifndef MV_ABI_CALLBACKS_H
#define MV_ABI_CALLBACKS_H

#include "abi/arguments.h"

long mv_create_foreign_op(mv_translator *self);
long mv_create_foreign_errhandler(mv_translator *self);
long mv_create_foreign_keyval(mv_translator *self);
long mv_start_foreign_request(mv_translator *self);
long mv_register_foreign_datarep(mv_translator *self);

#endif
