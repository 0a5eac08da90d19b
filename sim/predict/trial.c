#include "sim/predict/trial.h"

#include "coll/selection.h"
#include "runtime/job.h"

#include <stdlib.h>

static struct {
    MV_ARRAY(mv_trial) trials;
    mv_context *inter;
    mv_comm **comms;
} job;

bool mv_trial_at(int index, mv_trial *trial) {
    bool is_read = job.trials.count > 0;
    for (mv_field field = {0}; !is_read && mv_job_next("trial", &field);) {
        char *rest;
        mv_trial read = {.collective = (mv_collective)strtol(field.value, &rest, 10)};
        read.algorithm = (int)strtol(rest, &rest, 10);
        read.bytes = strtol(rest, &rest, 10);
        read.needs_selection = strtol(rest, NULL, 10);
        MV_PUSH(job.trials, read);
    }
    if (index < job.trials.count)
        *trial = job.trials.items[index];
    return index < job.trials.count;
}

static void open_comms(void) {
    int first = (int)mv_job_number("first-group", 0), size = mv_world.setup.size;
    job.comms = MV_NEW_ARRAY(mv_comm *, size);
    if (first > 0)
        job.inter = mv_context_new(mv_group_new_range(0, 1, first), mv_group_new_range(first, 1, size - first));
    for (int id = 0; id < size; id++) {
        mv_comm *world = mv_comm_builtin(&mv_world.ranks[id], MPI_COMM_WORLD);
        mv_world.ranks[id].phase = MV_INITIALIZED;
        job.comms[id] =
            job.inter ? mv_comm_new(job.inter, id >= first, id >= first ? id - first : id, world->errhandler) : world;
    }
}

mv_comm *mv_trial_comm(mv_rank *rank) {
    if (!job.comms)
        open_comms();
    return job.comms[rank->id];
}

void mv_trial_prepare_call(const mv_trial *trial, mv_call *call) {
    static const mv_function functions[MV_COLLECTIVES] = {[MV_SCATTER] = MV_FN_SCATTER,
                                                          [MV_BCAST] = MV_FN_BCAST,
                                                          [MV_GATHER] = MV_FN_GATHER,
                                                          [MV_REDUCE] = MV_FN_REDUCE,
                                                          [MV_ALLREDUCE] = MV_FN_ALLREDUCE,
                                                          [MV_ALLGATHER] = MV_FN_ALLGATHER,
                                                          [MV_ALLTOALL] = MV_FN_ALLTOALL,
                                                          [MV_BARRIER] = MV_FN_BARRIER,
                                                          [MV_REDUCE_SCATTER] = MV_FN_REDUCE_SCATTER,
                                                          [MV_SCAN] = MV_FN_SCAN,
                                                          [MV_SCATTERV] = MV_FN_SCATTERV,
                                                          [MV_GATHERV] = MV_FN_GATHERV,
                                                          [MV_ALLGATHERV] = MV_FN_ALLGATHERV,
                                                          [MV_ALLTOALLV] = MV_FN_ALLTOALLV};
    mv_trial_comm(mv_self);
    *call = (mv_call){.origin.function = functions[trial->collective], .rank = mv_self};
}

mv_plan *mv_trial_plan(const mv_trial *trial, mv_call *call) {
    mv_comm *comm = mv_trial_comm(call->rank);
    int root = !job.inter || comm->side == 1 ? 0 : comm->rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    mv_plan *plan = mv_plan_new(call, comm, call->origin.function);
    mv_add_without_payload(plan, trial->collective, trial->algorithm, trial->bytes, root);
    return plan;
}
