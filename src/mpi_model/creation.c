#include "mpi_model/creation.h"

#include "mpi_model/comm.h"
#include "mpi_model/observer.h"

void mv_world_create(const mv_setup *setup, const mv_driver *driver, const mv_cost_model *costs) {
    mv_driver_attach(driver);
    mv_the_cost_model = costs;
    mv_observers_clear();
    mv_world = (mv_world_state){.setup = *setup, .ranks = MV_NEW_ARRAY(mv_rank, setup->size)};
    for (int i = 0; i < setup->size; i++)
        mv_world.ranks[i].id = i;
    mv_world.context = mv_context_new(mv_group_new_range(0, 1, setup->size), NULL);
}
