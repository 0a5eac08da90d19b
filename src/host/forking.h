/* Keeps the state of all copies in a process that runs them no further, and goes on from there in one fork after
 * another. No copy may be running. */
#ifndef MV_FORKING_H
#define MV_FORKING_H

#include <stdbool.h>
#include <sys/types.h>

/* False if the copies have something in the kernel that the forks would share, such as a pipe or a child. */
bool mv_host_can_be_kept(void);
void mv_host_keep(void);
/* As fork does. Each child finds the files as they were. */
pid_t mv_host_fork(void);
/* After the last child has ended. */
void mv_host_let_go(void);

#endif
