#include "mpi_model/cost_model.h"

static void charge(mv_chore chore, int times) {
    (void)chore, (void)times;
}

static void compute(double flops) {
    (void)flops;
}

static void compute_for(double seconds, bool on_this_machine) {
    (void)seconds, (void)on_this_machine;
}

static bool sample(struct mpiverse_loop *loop, bool has_more) {
    (void)loop;
    return has_more;
}

const mv_cost_model mv_no_costs = {charge, compute, compute_for, sample};
const mv_cost_model *mv_the_cost_model = &mv_no_costs;
