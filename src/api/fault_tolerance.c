/* The calls of ULFM. */
#include "api/api.h"

#include "coll/recovery.h"
#include "mpi_model/failure.h"
#include "requests/probe.h"

int mv_api_comm_revoke_x(mv_call *call, MPI_Comm comm) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found))
        return call->error;
    mv_comm_revoke(found);
    return MPI_SUCCESS;
}

int mv_api_comm_agree_x(mv_call *call, MPI_Comm comm, int *flag) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "flag", flag))
        return call->error;
    return mv_agree(call, found, flag, (mv_launch){.form = MV_BLOCKING});
}

int mv_api_comm_iagree_x(mv_call *call, MPI_Comm comm, int *flag, MPI_Request *request) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "flag", flag) ||
        !mv_check_pointer(call, "request", request))
        return call->error;
    return mv_agree(call, found, flag, (mv_launch){MV_NONBLOCKING, request, MPI_INFO_NULL});
}

int mv_api_comm_is_revoked_x(mv_call *call, MPI_Comm comm, int *flag) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "flag", flag))
        return call->error;
    if (!found->revoked)
        mv_listen_for_revocation(call, found);
    *flag = found->revoked;
    return MPI_SUCCESS;
}

int mv_api_comm_shrink_x(mv_call *call, MPI_Comm comm, MPI_Comm *newcomm) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "newcomm", newcomm))
        return call->error;
    return mv_publish_comm(call, mv_shrink(call, found), newcomm);
}

int mv_api_comm_failure_ack_x(mv_call *call, MPI_Comm comm) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found))
        return call->error;
    mv_listen_for_deaths(call, found);
    found->acknowledged = call->rank->known_dead.count;
    return MPI_SUCCESS;
}

int mv_api_comm_failure_get_acked_x(mv_call *call, MPI_Comm comm, MPI_Group *failedgrp) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "failedgrp", failedgrp))
        return call->error;
    const mv_context *context = found->context;
    int *members = MV_NEW_ARRAY(int, context->member_count), count = 0;
    for (int member = 0; member < context->member_count; member++)
        if (mv_has_acknowledged(call->rank, found->acknowledged, mv_context_process(context, member)))
            members[count++] = mv_context_identity(context, member);
    *failedgrp = mv_publish_group(call, mv_group_new(members, count), call->rank->id);
    return MPI_SUCCESS;
}

/* In the order in which the rank has learnt of their deaths, so a later group begins with an earlier one. */
int mv_api_comm_get_failed_x(mv_call *call, MPI_Comm comm, MPI_Group *failedgrp) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "failedgrp", failedgrp))
        return call->error;
    mv_listen_for_deaths(call, found);
    const mv_rank *rank = call->rank;
    int *members = MV_NEW_ARRAY(int, found->context->member_count), count = 0;
    for (int i = 0; i < rank->known_dead.count; i++)
        for (int member = 0; member < found->context->member_count; member++)
            if (mv_context_process(found->context, member) == rank->known_dead.items[i])
                members[count++] = mv_context_identity(found->context, member);
    *failedgrp = mv_publish_group(call, mv_group_new(members, count), rank->id);
    return MPI_SUCCESS;
}

int mv_api_comm_ack_failed_x(mv_call *call, MPI_Comm comm, int num_to_ack, int *num_acked) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_not_negative(call, "num_to_ack", num_to_ack) ||
        !mv_check_pointer(call, "num_acked", num_acked))
        return call->error;
    if (num_to_ack > 0)
        mv_listen_for_deaths(call, found);
    const mv_rank *rank = call->rank;
    int deaths = 0, members = 0;
    for (; deaths < rank->known_dead.count && (deaths < found->acknowledged || members < num_to_ack); deaths++)
        members += mv_context_has_process(found->context, rank->known_dead.items[deaths]);
    found->acknowledged = deaths;
    *num_acked = members;
    return MPI_SUCCESS;
}
