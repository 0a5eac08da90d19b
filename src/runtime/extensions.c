/* What stands behind include/mpiverse.h and include/smpi_calls.h. */
#include "audit/buffers.h"
#include "host/folding.h"
#include "host/host.h"
#include "mpi_model/cost_model.h"

#include <math.h>
#include <mpi.h>

void *mpiverse_shared_malloc(size_t bytes) {
    mv_memory_may_alias = mv_is_folded;
    return mv_folded_alloc(bytes);
}

static bool are_in_order(size_t bytes, const size_t *bounds, int ranges) {
    size_t previous = 0;
    for (long i = 0; i < 2L * ranges; previous = bounds[i++])
        if (bounds[i] < previous)
            return false;
    return ranges >= 0 && previous <= bytes;
}

void *mpiverse_shared_malloc_partial(size_t bytes, const size_t *bounds, int ranges) {
    if (mv_self && !are_in_order(bytes, bounds, ranges))
        mv_host_crash("the ranges for SMPI_PARTIAL_SHARED_MALLOC are out of order, or reach beyond the block");
    mv_memory_may_alias = mv_is_folded;
    return mv_folded_alloc_partly(bytes, bounds, ranges);
}

static bool is_work(double amount) {
    return mv_self && amount > 0 && isfinite(amount);
}

void mpiverse_execute_flops(double flops) {
    if (is_work(flops))
        mv_the_cost_model->compute(flops);
}

MV_EXPORT void mpiverse_compute(double flops) {
    mpiverse_execute_flops(flops);
}

void mpiverse_execute_seconds(double seconds, int are_of_this_machine) {
    if (is_work(seconds))
        mv_the_cost_model->compute_for(seconds, are_of_this_machine);
}

int mpiverse_sample(mpiverse_loop *loop, int has_more) {
    return mv_self ? mv_the_cost_model->sample(loop, has_more) : has_more;
}
