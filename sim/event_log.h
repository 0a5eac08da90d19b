/* Streams calls and messages to the launcher, which writes the traces. A run of missed polls is told as one call. */
#ifndef MV_EVENT_LOG_H
#define MV_EVENT_LOG_H

#include "mpi_model/call.h"
#include "mpi_model/message.h"

void mv_log_start(bool with_arguments);
/* These two take the rank's own time. */
void mv_log_called(const mv_call *call, double time);
void mv_log_returned(const mv_call *call, double time);
void mv_log_sent(mv_message *message);
void mv_log_received(const mv_receive *receive);
void mv_log_died(int rank);
void mv_log_finish(void);

#endif
