/* Switching stacks on x86-64. swapcontext would do, at the price of two system calls a switch. */
#ifndef MV_CONTEXT_H
#define MV_CONTEXT_H

#include <stdint.h>

/* Returns the stack pointer of a context that will call `entry`, which must not return. */
void *mv_context_new_stack(char *top, void (*entry)(void));
void mv_context_switch(void **suspended, void *next);
/* Gives a new one the floating-point modes of the running one. */
void mv_context_inherit_modes(void *fresh);
/* Runs `task` below the frames of a suspended one, as if that had called it. */
void mv_context_visit(void *suspended, void (*task)(void *), void *argument);
/* Its modes and its flags of exceptions, among which is MV_INEXACT; with NULL, those of the running one. */
enum { MV_INEXACT = 0x20 };
uint64_t mv_context_floating_point(const void *suspended);

#endif
