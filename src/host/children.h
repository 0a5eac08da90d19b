/* The children that copies fork, as far as an engine must know of them. */
#ifndef MV_HOST_CHILDREN_H
#define MV_HOST_CHILDREN_H

/* Each of them runs `task` first. */
void mv_host_tell_children(void (*task)(void));
/* Ends such a child over an MPI call. Its parent ends as MV_REFUSED when it next waits for a child, or ends. */
_Noreturn void mv_child_refuse(void);

#endif
