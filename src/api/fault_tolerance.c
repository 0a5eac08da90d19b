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
    return mv_agree(call, found, flag);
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
