#include "mpi_model/world.h"

#include "base/alloc.h"
#include "mpi_model/comm.h"
#include "mpi_model/finding.h"

mv_world_state mv_world;
mv_rank *mv_self;

void mv_world_create(const mv_setup *setup) {
    mv_world = (mv_world_state){.setup = *setup, .ranks = MV_NEW_ARRAY(mv_rank, setup->size)};
    for (int i = 0; i < setup->size; i++)
        mv_world.ranks[i].id = i;
    mv_world.context = mv_context_new(mv_group_new_range(0, 1, setup->size), NULL);
}

mv_finding *mv_finding_of_missing_init(void) {
    if (!mv_world.first_to_initialize || !mv_world.first_to_abstain)
        return NULL;
    mv_finding *finding = mv_finding_new(MV_EXIT, "rank %d exits without calling MPI_Init, which rank %d calls",
                                         mv_world.first_to_abstain->id, mv_world.first_to_initialize->id);
    finding->exit_status = 1;
    mv_finding_at(finding, mv_world.first_to_initialize->id, "would wait for it in", &mv_world.initialization);
    return finding;
}
