/* A probe does not keep its message from the rank's other threads. That is an error only if the thread relies on it. */
#ifndef MV_THREADS_PROBES_H
#define MV_THREADS_PROBES_H

#include "checker/threads/interleaver.h"

/* The first two are of the running thread. */
void mv_probes_note_sighting(const mv_wait_record *probe);
void mv_probes_note_receive(const mv_op_record *receive);
void mv_probes_note_match(const mv_message *message);
/* If the thread waits for a message that it has lost so, says that. */
void mv_probes_explain(mv_finding *finding, const mv_thread *thread);

#endif
