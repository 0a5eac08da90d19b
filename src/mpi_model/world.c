#include "mpi_model/world.h"

#include "base/alloc.h"
#include "mpi_model/comm.h"

mv_world_state mv_world;
mv_rank *mv_self;

void mv_world_create(const mv_setup *setup) {
    mv_world = (mv_world_state){.setup = *setup, .ranks = MV_NEW_ARRAY(mv_rank, setup->size)};
    for (int i = 0; i < setup->size; i++)
        mv_world.ranks[i].id = i;
    mv_world.context = mv_context_new(mv_group_new_range(0, 1, setup->size), NULL);
}
