#include "mpi_model/creation.h"

#include "mpi_model/comm.h"
#include "mpi_model/observer.h"

void mv_world_create(const mv_setup *setup, const mv_driver *driver, const mv_cost_model *costs) {
    mv_driver_attach(driver);
    mv_the_cost_model = costs;
    mv_observers_clear();
    mv_world = (mv_world_state){.setup = *setup};
    mv_world.setup.launched = setup->size;
    mv_world.setup.room = MV_MAX(setup->room, setup->size);
    mv_world.setup.universe = MV_MAX(setup->universe, setup->size);
    mv_world.ranks = MV_PER_RANK(mv_rank);
    for (int i = 0; i < setup->size; i++) {
        mv_world.ranks[i].id = i;
        mv_world.ranks[i].cohort = &mv_world.launched;
    }
    mv_world.context = mv_context_new(mv_group_new_range(0, 1, setup->size), NULL);
    mv_world.launched = (mv_cohort){0, setup->size, .world = mv_world.context};
}
