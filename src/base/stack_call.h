/* Calls on another stack, which unwinds into the caller's. */
#ifndef MV_BASE_STACK_CALL_H
#define MV_BASE_STACK_CALL_H

/* `task` takes one pointer and returns one word. The scratch registers are cleared afterwards. */
long mv_call_on_stack(const void *argument, void (*task)(void), char *top);

#endif
