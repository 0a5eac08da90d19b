/* Sends and receives as requests. Arguments have been checked. */
#ifndef MV_TRANSFER_H
#define MV_TRANSFER_H

#include "requests/probe.h"

/* One side of a message. */
typedef struct mv_transfer {
    mv_comm *comm;
    mv_data data;
    int peer, tag;
} mv_transfer;

mv_request *mv_send_request(mv_call *call, const mv_transfer *transfer, mv_send_mode mode);
/* The whole of a standard send. */
int mv_send_blocking(mv_call *call, const mv_transfer *transfer);
mv_request *mv_receive_request(mv_call *call, const mv_transfer *transfer);
/* Uses the claim up. */
mv_request *mv_claimed_receive_request(mv_call *call, const mv_data *data, mv_claim *claim);
int mv_send_and_receive(mv_call *call, const mv_transfer *out, const mv_transfer *in, MPI_Status *status);
/* `replaces` says that the two have one buffer. */
int mv_start_send_and_receive(mv_call *call, const mv_transfer *out, const mv_transfer *in, bool replaces,
                              mv_launch launch);
/* Shared with partitioned requests; see mv_request_class. */
int mv_report_send(mv_call *call, const mv_operation *send, const mv_transfer *transfer, MPI_Status *status);
int mv_retire_send(mv_request *request);
/* Gives the error of a receive whose message is spoilt or too long. */
int mv_fail_receive(mv_call *call, const mv_receive *receive);

#endif
