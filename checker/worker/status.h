/* A worker that has died takes its parent along. */
#ifndef MV_WORKER_STATUS_H
#define MV_WORKER_STATUS_H

/* `status` is from waitpid. The worker may have died in the middle of a reply, so nothing more can be said. */
_Noreturn void mv_die_like(int status);

#endif
