#include "mpi_model/world.h"

mv_world_state mv_world;
mv_rank *mv_self;
