/* Behind a script, env or the like (see launch/fronts.h), the library is in every process that they start. */
#ifndef MV_BOOT_FRONTS_H
#define MV_BOOT_FRONTS_H

#include <stdbool.h>

/* Before the C library has been set up: whether this process is the program, which the launcher could not name. */
bool mv_is_program_behind_front(char **argv);

#endif
