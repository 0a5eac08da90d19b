/* Sends, receives and probes. */
#include "api/api.h"
#include "mpi_model/message.h"
#include "mpi_model/observer.h"
#include "requests/probe.h"
#include "requests/transfer.h"

static const mv_launch blocking = {MV_BLOCKING, NULL, MPI_INFO_NULL};

static mv_launch nonblocking(MPI_Request *request) {
    return (mv_launch){MV_NONBLOCKING, request, MPI_INFO_NULL};
}

static mv_launch persistent(MPI_Request *request) {
    return (mv_launch){MV_PERSISTENT, request, MPI_INFO_NULL};
}

static bool check_destination(mv_call *call, const mv_transfer *out, const char *tag_name) {
    return (out->peer == MPI_PROC_NULL ||
            mv_check_rank(call, "dest", out->peer, mv_comm_peers(out->comm)->size, MPI_ERR_RANK)) &&
           mv_check_tag(call, tag_name, out->tag);
}

static bool check_source(mv_call *call, const mv_transfer *in, const char *tag_name) {
    return (in->peer == MPI_PROC_NULL || in->peer == MPI_ANY_SOURCE ||
            mv_check_rank(call, "source", in->peer, mv_comm_peers(in->comm)->size, MPI_ERR_RANK)) &&
           (in->tag == MPI_ANY_TAG || mv_check_tag(call, tag_name, in->tag));
}

static void use_buffer(const mv_call *call, const char *name, const mv_transfer *transfer, mv_purpose purpose) {
    if (transfer->peer != MPI_PROC_NULL)
        mv_uses_data(call, name, &transfer->data, purpose);
}

static int send(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                MPI_Comm comm, mv_send_mode mode, mv_launch launch) {
    mv_transfer out = {.peer = dest, .tag = tag};
    if (!mv_check_comm(call, "comm", comm, &out.comm) ||
        !mv_check_data(call, &mv_buf_names, buf, count, datatype, &out.data) || !check_destination(call, &out, "tag") ||
        !mv_check_launch(call, launch))
        return call->error;
    use_buffer(call, "buf", &out, MV_FOR_DATA);
    if (mode == MV_STANDARD && launch.form == MV_BLOCKING)
        return mv_send_blocking(call, &out);
    return mv_request_launch(call, mv_send_request(call, &out, mode), launch, MPI_STATUS_IGNORE);
}

int mv_api_send(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                MPI_Comm comm) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_STANDARD, blocking);
}

int mv_api_isend(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_STANDARD, nonblocking(request));
}

int mv_api_send_init(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                     MPI_Comm comm, MPI_Request *request) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_STANDARD, persistent(request));
}

int mv_api_ssend(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_SYNCHRONOUS, blocking);
}

int mv_api_issend(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                  MPI_Comm comm, MPI_Request *request) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_SYNCHRONOUS, nonblocking(request));
}

int mv_api_ssend_init(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                      MPI_Comm comm, MPI_Request *request) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_SYNCHRONOUS, persistent(request));
}

int mv_api_rsend(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_READY, blocking);
}

int mv_api_irsend(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                  MPI_Comm comm, MPI_Request *request) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_READY, nonblocking(request));
}

int mv_api_rsend_init(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                      MPI_Comm comm, MPI_Request *request) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_READY, persistent(request));
}

int mv_api_bsend(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_BUFFERED, blocking);
}

int mv_api_ibsend(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                  MPI_Comm comm, MPI_Request *request) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_BUFFERED, nonblocking(request));
}

int mv_api_bsend_init(mv_call *call, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                      MPI_Comm comm, MPI_Request *request) {
    return send(call, buf, count, datatype, dest, tag, comm, MV_BUFFERED, persistent(request));
}

static int receive(mv_call *call, void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                   mv_launch launch, MPI_Status *status) {
    mv_transfer in = {.peer = source, .tag = tag};
    if (!mv_check_comm(call, "comm", comm, &in.comm) ||
        !mv_check_data(call, &mv_buf_names, buf, count, datatype, &in.data) || !check_source(call, &in, "tag") ||
        !mv_check_launch(call, launch) || !mv_check_status(call, status))
        return call->error;
    use_buffer(call, "buf", &in, MV_FOR_A_RECEIVE);
    return mv_request_launch(call, mv_receive_request(call, &in), launch, status);
}

int mv_api_recv(mv_call *call, void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                MPI_Status *status) {
    return receive(call, buf, count, datatype, source, tag, comm, blocking, status);
}

int mv_api_irecv(mv_call *call, void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                 MPI_Request *request) {
    return receive(call, buf, count, datatype, source, tag, comm, nonblocking(request), MPI_STATUS_IGNORE);
}

int mv_api_recv_init(mv_call *call, void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
                     MPI_Comm comm, MPI_Request *request) {
    return receive(call, buf, count, datatype, source, tag, comm, persistent(request), MPI_STATUS_IGNORE);
}

static int send_and_receive(mv_call *call, const mv_transfer *out, mv_transfer *in, bool replaces, mv_launch launch,
                            MPI_Status *status) {
    in->comm = out->comm;
    if (!check_destination(call, out, "sendtag") || !check_source(call, in, "recvtag") ||
        !mv_check_launch(call, launch) || !mv_check_status(call, status))
        return call->error;
    use_buffer(call, replaces ? "buf" : "sendbuf", out, MV_FOR_DATA);
    use_buffer(call, replaces ? "buf" : "recvbuf", in, MV_FOR_A_RECEIVE);
    return launch.form == MV_BLOCKING ? mv_send_and_receive(call, out, in, status)
                                      : mv_start_send_and_receive(call, out, in, replaces, launch);
}

static int exchange(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
                    int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
                    MPI_Comm comm, mv_launch launch, MPI_Status *status) {
    mv_transfer out = {.peer = dest, .tag = sendtag}, in = {.peer = source, .tag = recvtag};
    if (!mv_check_comm(call, "comm", comm, &out.comm) ||
        !mv_check_data(call, &mv_sendbuf_names, sendbuf, sendcount, sendtype, &out.data) ||
        !mv_check_data(call, &mv_recvbuf_names, recvbuf, recvcount, recvtype, &in.data))
        return call->error;
    if (dest != MPI_PROC_NULL && source != MPI_PROC_NULL)
        MV_NOTIFY(buffers_given, call, ((mv_buffer_use[]){{&out.data, false}, {&in.data, true}}), 2);
    return send_and_receive(call, &out, &in, false, launch, status);
}

int mv_api_sendrecv(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
                    int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
                    MPI_Comm comm, MPI_Status *status) {
    return exchange(call, sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source, recvtag,
                    comm, blocking, status);
}

int mv_api_isendrecv(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
                     int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
                     MPI_Comm comm, MPI_Request *request) {
    return exchange(call, sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source, recvtag,
                    comm, nonblocking(request), MPI_STATUS_IGNORE);
}

static int replace(mv_call *call, void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source,
                   int recvtag, MPI_Comm comm, mv_launch launch, MPI_Status *status) {
    mv_transfer out = {.peer = dest, .tag = sendtag};
    if (!mv_check_comm(call, "comm", comm, &out.comm) ||
        !mv_check_data(call, &mv_buf_names, buf, count, datatype, &out.data))
        return call->error;
    return send_and_receive(call, &out, &(mv_transfer){.data = out.data, .peer = source, .tag = recvtag}, true, launch,
                            status);
}

int mv_api_sendrecv_replace(mv_call *call, void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag,
                            int source, int recvtag, MPI_Comm comm, MPI_Status *status) {
    return replace(call, buf, count, datatype, dest, sendtag, source, recvtag, comm, blocking, status);
}

int mv_api_isendrecv_replace(mv_call *call, void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag,
                             int source, int recvtag, MPI_Comm comm, MPI_Request *request) {
    return replace(call, buf, count, datatype, dest, sendtag, source, recvtag, comm, nonblocking(request),
                   MPI_STATUS_IGNORE);
}

static int probe(mv_call *call, int source, int tag, MPI_Comm comm, bool polls, int *flag, bool claims,
                 MPI_Message *message, MPI_Status *status) {
    mv_transfer in = {.peer = source, .tag = tag};
    if (!mv_check_comm(call, "comm", comm, &in.comm) || !check_source(call, &in, "tag") ||
        (polls && !mv_check_pointer(call, "flag", flag)) || (claims && !mv_check_pointer(call, "message", message)) ||
        !mv_check_status(call, status))
        return call->error;
    return mv_probe(call, in.comm, (mv_envelope){source, tag}, flag, message, status);
}

int mv_api_probe(mv_call *call, int source, int tag, MPI_Comm comm, MPI_Status *status) {
    return probe(call, source, tag, comm, false, NULL, false, NULL, status);
}

int mv_api_iprobe(mv_call *call, int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status) {
    return probe(call, source, tag, comm, true, flag, false, NULL, status);
}

int mv_api_mprobe(mv_call *call, int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
    return probe(call, source, tag, comm, false, NULL, true, message, status);
}

int mv_api_improbe(mv_call *call, int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                   MPI_Status *status) {
    return probe(call, source, tag, comm, true, flag, true, message, status);
}

static int receive_claimed(mv_call *call, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
                           mv_launch launch, MPI_Status *status) {
    mv_transfer in = {.comm = call->rank->world, .peer = MPI_PROC_NULL};
    mv_claim *claim = NULL;
    if (!mv_check_pointer(call, "message", message))
        return call->error;
    if (*message != MPI_MESSAGE_NO_PROC) {
        claim = mv_check_handle(call, "message", MV_KIND_MESSAGE, *message, MPI_ERR_REQUEST);
        if (!claim)
            return call->error;
        mv_call_use_handler_of(call, claim->comm);
    }
    if (!mv_check_data(call, &mv_buf_names, buf, count, datatype, &in.data) || !mv_check_launch(call, launch) ||
        !mv_check_status(call, status))
        return call->error;
    if (claim)
        mv_uses_data(call, "buf", &in.data, MV_FOR_A_RECEIVE);
    *message = MPI_MESSAGE_NULL;
    mv_request *request = claim ? mv_claimed_receive_request(call, &in.data, claim) : mv_receive_request(call, &in);
    return mv_request_launch(call, request, launch, status);
}

int mv_api_mrecv(mv_call *call, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
                 MPI_Status *status) {
    return receive_claimed(call, buf, count, datatype, message, blocking, status);
}

int mv_api_imrecv(mv_call *call, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
                  MPI_Request *request) {
    return receive_claimed(call, buf, count, datatype, message, nonblocking(request), MPI_STATUS_IGNORE);
}
