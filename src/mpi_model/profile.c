#include "mpi_model/profile.h"

#include <stddef.h>
#include <string.h>

static const mv_profile profiles[] = {
    {.name = "standard",
     .waitall = MV_MAY_RETURN,
     .testall = MV_MAY_RETURN,
     .mislabels_past = 64,
     .after_death = MV_EITHER_CLASS,
     .selector = MV_AS_MPICH,
     .tags = {32767, "MPI promises"},
     .comms = {2046, "MPICH has room for"},
     .has_loose_comm_calls = true,
     .reorders_whole_topologies = true,
     .reorders_dist_graphs = true,
     .handler_gets_cause = true},
    {.name = "mpich",
     .waitall = MV_KEEPS_WAITING,
     .testall = MV_RETURNS,
     .waitall_batch = 64,
     .mislabels_past = 64,
     .after_death = MV_PROC_FAILED_PENDING,
     .overtaking = MV_NONE_OVERTAKE,
     .selector = MV_AS_MPICH,
     .tags = {(1 << 28) - 1, "MPICH has"},
     .comms = {2046, "MPICH has room for"},
     .ignores_unused_type = true,
     .rejects_split_element = true,
     .has_lxor_on_floats = true,
     .notices_short_bcast = true,
     .exscan_needs_two_buffers = true,
     .falls_back_on_world = true,
     .keeps_one_point = true,
     .waits_in_window_calls = true,
     .waitall_writes_success = true},
    {.name = "openmpi",
     .waitall = MV_RETURNS,
     .testall = MV_KEEPS_WAITING,
     .after_death = MV_PLAIN_PENDING,
     .overtaking = MV_MESSAGES_OVERTAKE,
     .selector = MV_AS_OPEN_MPI,
     .tags = {(1 << 23) - 1, "Open MPI over UCX has"},
     .comms = {65532, "Open MPI has room for"},
     .reorders_dist_graphs = true,
     .counts_pairs_whole = true,
     .waits_in_window_calls = true,
     .waitall_writes_success = true,
     .handler_gets_cause = true},
};

const mv_profile *mv_profile_named(const char *name) {
    for (size_t i = 0; i < sizeof profiles / sizeof *profiles; i++)
        if (strcmp(profiles[i].name, name) == 0)
            return &profiles[i];
    return NULL;
}
