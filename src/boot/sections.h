/* Hands the sections of a job, as in `-np 2 ./a : -np 4 ./b`, to the host. */
#ifndef MV_BOOT_SECTIONS_H
#define MV_BOOT_SECTIONS_H

#include "host/entry_points.h"

/* `main` is that of the process's own executable. Does nothing for a plain job. */
void mv_sections_take(mv_main_function *main);

#endif
