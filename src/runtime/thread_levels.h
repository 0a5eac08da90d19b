/* What MPI asks of a rank's threads. Two calls count as simultaneous only while both threads really are in them, which
 * is a proof however the threads synchronise; it is for the driver to bring that about. */
#ifndef MV_RUNTIME_THREAD_LEVELS_H
#define MV_RUNTIME_THREAD_LEVELS_H

#include "runtime/threads.h"

/* A rank with a session, or one that has yet to say, is held to no level. */
int mv_thread_level_of(const mv_rank *rank);
/* Whether any thread may make the call at any time. */
bool mv_is_for_any_thread(mv_function function);

/* For mv_driver's thread_calls and thread_joins. With `is_strict` a fault halts the rank, and otherwise it is a
 * warning.
 */
void mv_check_thread_level(const mv_call *call, bool is_strict);
void mv_check_collective_order(const mv_call *call, const mv_comm *comm, bool is_strict);

#endif
