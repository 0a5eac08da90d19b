/* Partitioned communication. */
#include "api/api.h"
#include "requests/completion.h"
#include "requests/partitioned.h"

static int initialise(mv_call *call, const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,
                      mv_transfer transfer, MPI_Comm comm, mv_launch launch, bool sends) {
    if (!mv_check_comm(call, "comm", comm, &transfer.comm) || !mv_check_count(call, "count", count))
        return call->error;
    if (partitions < 1)
        return mv_fail(call, MPI_ERR_ARG, "partitions is %d, and must be at least 1", partitions);
    if (__builtin_mul_overflow(count, partitions, &count))
        return mv_fail(call, MPI_ERR_COUNT, "buf would hold more than 2^63 elements");
    if (!mv_check_data(call, &mv_buf_names, buf, count, datatype, &transfer.data) ||
        (transfer.peer != MPI_PROC_NULL && !mv_check_rank(call, sends ? "dest" : "source", transfer.peer,
                                                          mv_comm_peers(transfer.comm)->size, MPI_ERR_RANK)) ||
        !mv_check_tag(call, "tag", transfer.tag) || !mv_check_launch(call, launch))
        return call->error;
    if (transfer.peer != MPI_PROC_NULL)
        mv_uses_data(call, "buf", &transfer.data, MV_FOR_DATA);
    return mv_request_launch(call, mv_partitioned_request(call, &transfer, partitions, sends), launch,
                             MPI_STATUS_IGNORE);
}

int mv_api_psend_init(mv_call *call, const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest,
                      int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request) {
    return initialise(call, buf, partitions, count, datatype, (mv_transfer){.peer = dest, .tag = tag}, comm,
                      (mv_launch){MV_PERSISTENT, request, info}, true);
}

int mv_api_precv_init(mv_call *call, void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source,
                      int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request) {
    return initialise(call, buf, partitions, count, datatype, (mv_transfer){.peer = source, .tag = tag}, comm,
                      (mv_launch){MV_PERSISTENT, request, info}, false);
}

static bool check_partitioned(mv_call *call, MPI_Request handle, bool sends, mv_request **request) {
    *request = mv_find_request(call, handle, "request", -1);
    if (!*request)
        return false;
    if ((*request)->comm)
        mv_call_use_handler_of(call, (*request)->comm);
    if (mv_partition_count(*request, sends) < 0)
        return MV_REJECT(call, MPI_ERR_REQUEST, "request comes from %s, not from %s",
                         mv_origin_name(&(*request)->object.origin), sends ? "MPI_Psend_init" : "MPI_Precv_init");
    return !sends || (*request)->active || MV_REJECT(call, MPI_ERR_REQUEST, "request has not been started");
}

static bool check_partition(mv_call *call, const char *name, int partition, const mv_request *request, bool sends) {
    int count = mv_partition_count(request, sends);
    return (partition >= 0 && partition < count) ||
           MV_REJECT(call, MPI_ERR_ARG, "%s is %d, and the partitions go from 0 to %d", name, partition, count - 1);
}

int mv_api_pready(mv_call *call, int partition, MPI_Request request) {
    mv_request *send;
    if (!check_partitioned(call, request, true, &send) || !check_partition(call, "partition", partition, send, true))
        return call->error;
    return mv_partition_ready(call, send, partition);
}

int mv_api_pready_range(mv_call *call, int partition_low, int partition_high, MPI_Request request) {
    mv_request *send;
    if (!check_partitioned(call, request, true, &send) ||
        !check_partition(call, "partition_low", partition_low, send, true) ||
        !check_partition(call, "partition_high", partition_high, send, true))
        return call->error;
    for (int partition = partition_low; partition <= partition_high && !call->error; partition++)
        mv_partition_ready(call, send, partition);
    return call->error;
}

int mv_api_pready_list(mv_call *call, int length, int partitions[], MPI_Request request) {
    mv_request *send;
    if (!check_partitioned(call, request, true, &send) || !mv_check_not_negative(call, "length", length) ||
        !mv_check_array(call, "array_of_partitions", partitions, length))
        return call->error;
    for (int i = 0; i < length; i++)
        if (!check_partition(call, "an entry of array_of_partitions", partitions[i], send, true))
            return call->error;
    for (int i = 0; i < length && !call->error; i++)
        mv_partition_ready(call, send, partitions[i]);
    return call->error;
}

int mv_api_parrived(mv_call *call, MPI_Request request, int partition, int *flag) {
    mv_request *receive = NULL;
    if ((request != MPI_REQUEST_NULL && (!check_partitioned(call, request, false, &receive) ||
                                         !check_partition(call, "partition", partition, receive, false))) ||
        !mv_check_pointer(call, "flag", flag))
        return call->error;
    if (receive && receive->active)
        return mv_partition_poll(call, receive, partition, flag);
    *flag = true;
    return MPI_SUCCESS;
}
