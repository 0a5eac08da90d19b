/* Asking about communicators, and freeing them. */
#include "api/api.h"
#include "coll/algorithms.h"
#include "coll/loose_calls.h"
#include "mpi_model/attributes.h"
#include "mpi_model/cohorts.h"
#include "mpi_model/describe.h"
#include "requests/attached_buffer.h"

int mv_api_comm_rank(mv_call *call, MPI_Comm comm, int *rank) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "rank", rank))
        return call->error;
    *rank = found->rank;
    return MPI_SUCCESS;
}

int mv_api_comm_size(mv_call *call, MPI_Comm comm, int *size) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "size", size))
        return call->error;
    *size = mv_comm_group(found)->size;
    return MPI_SUCCESS;
}

int mv_api_comm_remote_size(mv_call *call, MPI_Comm comm, int *size) {
    mv_comm *found;
    if (!mv_check_intercomm(call, "comm", comm, &found) || !mv_check_pointer(call, "size", size))
        return call->error;
    *size = mv_comm_peers(found)->size;
    return MPI_SUCCESS;
}

int mv_api_comm_test_inter(mv_call *call, MPI_Comm comm, int *flag) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "flag", flag))
        return call->error;
    *flag = mv_comm_is_inter(found);
    return MPI_SUCCESS;
}

int mv_api_comm_group(mv_call *call, MPI_Comm comm, MPI_Group *group) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "group", group))
        return call->error;
    *group = mv_publish_group(call, mv_group_retain(mv_comm_group(found)), mv_comm_identity(found));
    return MPI_SUCCESS;
}

int mv_api_comm_remote_group(mv_call *call, MPI_Comm comm, MPI_Group *group) {
    mv_comm *found;
    if (!mv_check_intercomm(call, "comm", comm, &found) || !mv_check_pointer(call, "group", group))
        return call->error;
    *group = mv_publish_group(call, mv_group_retain(mv_comm_peers(found)), mv_comm_identity(found));
    return MPI_SUCCESS;
}

int mv_api_comm_compare(mv_call *call, MPI_Comm comm1, MPI_Comm comm2, int *result) {
    mv_comm *a, *b;
    if (!mv_check_comm(call, "comm1", comm1, &a) || !mv_check_comm(call, "comm2", comm2, &b) ||
        !mv_check_pointer(call, "result", result))
        return call->error;
    int local = mv_group_compare(mv_comm_group(a), mv_comm_group(b));
    int peers = mv_group_compare(mv_comm_peers(a), mv_comm_peers(b));
    *result = a == b ? MPI_IDENT : MV_MAX(MPI_CONGRUENT, MV_MAX(local, peers));
    return MPI_SUCCESS;
}

static bool check_freeable(mv_call *call, const MPI_Comm *comm, mv_comm **found) {
    return mv_check_pointer(call, "comm", comm) && mv_check_comm(call, "comm", *comm, found) &&
           (mv_handle_is_created(*comm) ||
            MV_REJECT(call, MPI_ERR_COMM, "comm is %s, which cannot be freed", mv_describe_handle(*comm)));
}

static int drop_handle(mv_call *call, MPI_Comm *comm) {
    mv_comm *found = mv_handles_find(&call->rank->handles, MV_KIND_COMM, *comm);
    mv_handles_remove(&call->rank->handles, &found->object);
    mv_comm_free(found);
    *comm = MPI_COMM_NULL;
    return call->error;
}

int mv_give_up_comm(mv_call *call, MPI_Comm *comm) {
    int error = mv_attributes_clear(call, *comm);
    return error ? error : drop_handle(call, comm);
}

int mv_api_comm_free(mv_call *call, MPI_Comm *comm) {
    mv_comm *found;
    if (!check_freeable(call, comm, &found) || mv_attributes_clear(call, *comm) != MPI_SUCCESS)
        return call->error;
    mv_attached_buffer_drop(call, *comm);
    mv_may_wait_for_members(call, found);
    return drop_handle(call, comm);
}

int mv_api_comm_disconnect(mv_call *call, MPI_Comm *comm) {
    mv_comm *found;
    if (!check_freeable(call, comm, &found))
        return call->error;
    mv_attached_buffer_drop(call, *comm);
    mv_plan *plan = mv_plan_new(call, found, MV_FN_COMM_DISCONNECT);
    mv_add_exchange(plan, 0);
    int error = mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING});
    if (error)
        return error;
    mv_cohorts_untie(found->context);
    return mv_give_up_comm(call, comm);
}
