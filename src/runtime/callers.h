/* Which MPI calls keep their callers. A report needs those where a system header or a library has made the call. */
#ifndef MV_RUNTIME_CALLERS_H
#define MV_RUNTIME_CALLERS_H

/* Chooses by the job and the program. */
void mv_keep_callers(void);

#endif
