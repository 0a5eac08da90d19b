/* The members of a shared window are on one host. */
#include "mpi_model/call.h"
#include "mpi_model/comm.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"

static bool shares_host(const mv_context *context) {
    const int *host_of = mv_world.setup.host_of;
    for (int member = 1; member < context->member_count; member++)
        if (host_of[mv_context_process(context, member)] != host_of[mv_context_process(context, 0)])
            return false;
    return true;
}

/* This is no error, since the program may have been written for one machine. */
static void warn_of_hosts(const mv_call *call, const mv_comm *parent) {
    if (parent->rank != 0 || shares_host(parent->context))
        return;
    mv_finding *finding =
        mv_finding_new(MV_MPI_ERROR, "ranks on several hosts share memory, which no real library can do");
    finding->warning = true;
    mv_finding_at(finding, call->rank->id, "calls", &call->origin);
    mv_finding_help(finding,
                    "split the communicator with MPI_Comm_split_type, or put its ranks on one host with a hostfile");
    mv_finding_report(finding);
}

const mv_observer mv_shared_host_rule = {.sharing = warn_of_hosts};
