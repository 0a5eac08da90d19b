/* The safety net under the layer: the kernel stops any call that would change a file without going through it, such as
 * one in a statically linked program. */
#ifndef MV_GUARD_H
#define MV_GUARD_H

/* From now on such a call raises SIGSYS, in this process and in all that it starts. */
void mv_guard_files(void);

#endif
