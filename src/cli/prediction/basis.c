#include "cli/prediction/basis.h"

#include <glib.h>

/* Of docs/predict.md: the median over the machines of each one's median error, without a calibration and with one. */
static const struct {
    int machines;
    double errors[2];
} of_scatter = {3, {0.21, 0.15}}, of_all = {7, {0.25, 0.19}};

double mv_median_error(const mv_basis *basis) {
    mv_collective which = basis->collective;
    bool is_among_measured =
        which == MV_BCAST || which == MV_ALLREDUCE || which == MV_ALLGATHER || which == MV_ALLTOALL;
    if (!basis->is_as_measured || (which != MV_SCATTER && !is_among_measured))
        return 0;
    return (which == MV_SCATTER ? of_scatter : of_all).errors[basis->is_calibrated];
}

char *mv_basis_text(const mv_basis *basis) {
    const char *grounds = basis->is_calibrated ? "calibrated" : "not calibrated";
    bool is_scatter = basis->collective == MV_SCATTER;
    if (mv_median_error(basis) == 0)
        return g_strdup_printf("%s; there is no figure for the error of such predictions on real clusters", grounds);
    return g_strdup_printf("%s; on %d real clusters, the median error of such %s was %.0f%%", grounds,
                           (is_scatter ? of_scatter : of_all).machines, is_scatter ? "scatters" : "collectives",
                           100 * mv_median_error(basis));
}
