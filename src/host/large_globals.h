/* Globals that are too large to copy at each switch, such as a Fortran program's static work space. While few of a
 * range's pages have been touched, only those are copied; from then on its pages are moved. */
#ifndef MV_LARGE_GLOBALS_H
#define MV_LARGE_GLOBALS_H

#include "host/process.h"

/* Copying this much twice takes as long as moving pages does. */
enum { MV_WORTH_MOVING = 128 << 10 };

/* `live` is whole pages. From `file_end` on, it held zeroes when it was loaded. */
void mv_large_globals_add(mv_range live, const char *file_end, int copies);
void mv_large_globals_spawn(void);
/* In a fork, which counts its page faults from 0. */
void mv_large_globals_recount(void);
/* `owner` may be NULL. */
void mv_large_globals_swap(mv_process *owner, const mv_process *next);
void mv_large_globals_renew(const mv_image *image);
uint64_t mv_large_globals_hash(uint64_t hash);

#endif
