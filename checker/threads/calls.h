/* The steps that a thread's calls of MPI make; see conflicts.h. */
#ifndef MV_THREADS_CALLS_H
#define MV_THREADS_CALLS_H

#include "checker/threads/interleaver.h"

/* For mv_driver. */
void mv_order_call(mv_call *call);
void mv_order_collective(mv_call *call, const mv_comm *comm);
/* The running rank, which may have no threads, is about to send or to post. */
void mv_order_send(const mv_message *message);
void mv_order_receive(const mv_receive *receive);
/* The running thread begins a wait, and has got its answer. */
void mv_order_wait(const mv_wait *wait);
void mv_order_answer(const mv_wait_record *answer);

/* Something has happened that may end the thread's call. `is_certain` ends it if it can. */
bool mv_thread_may_go_on(mv_thread *thread, bool (*is_certain)(mv_call_record *call, const mv_wait *wait));

#endif
