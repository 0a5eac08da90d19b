/* The start of an execution. */
#ifndef MV_CREATION_H
#define MV_CREATION_H

#include "mpi_model/cost_model.h"
#include "mpi_model/driver.h"

/* The new world has no observers; see mv_observe. */
void mv_world_create(const mv_setup *setup, const mv_driver *driver, const mv_cost_model *costs);

#endif
