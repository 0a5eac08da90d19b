#include "cli/simulation/calibrated_job.h"

#include "launch/job.h"
#include "sim/calibrate/library.h"
#include "wire/envelope.h"
#include "wire/fitted.h"

const mv_calibration *mv_calibration_in_force(const mv_options *options) {
    static mv_calibration calibration;
    if (options->calibration && !calibration.hosts)
        calibration = mv_calibration_read(options->calibration);
    return options->calibration ? &calibration : NULL;
}

const char *mv_calibrated_selector(const mv_options *options) {
    const mv_calibration *calibration = mv_calibration_in_force(options);
    return calibration && g_strcmp0(options->profile, "openmpi") == 0 ? mv_selector_for_library(calibration->library)
                                                                      : NULL;
}

double mv_calibrated_link_bandwidth(const mv_calibration *calibration) {
    const mv_piece *last = &g_array_index(calibration->network, mv_piece, calibration->network->len - 1);
    return calibration->nominal_bandwidth > 0 ? calibration->nominal_bandwidth : 1 / last->per_byte;
}

double mv_calibrated_link_latency(const mv_calibration *calibration) {
    const mv_piece *first = &g_array_index(calibration->network, mv_piece, 0);
    return calibration->nominal_latency > 0 ? calibration->nominal_latency : MAX(first->fixed, MV_LEAST_LATENCY) / 2;
}

/* SMPI's pieces hold above their size. */
static char *overhead_setting(const char *key, const GArray *pieces) {
    GString *setting = g_string_new(key);
    for (guint i = 0; i < pieces->len; i++) {
        const mv_piece *piece = &g_array_index(pieces, mv_piece, i);
        g_string_append_printf(setting, "%c%ld:%.17g:%.17g", i ? ';' : ':', MAX(piece->from - 1, 0), piece->fixed,
                               piece->per_byte);
    }
    return g_string_free(g_string_append(setting, pieces->len ? "" : ":0:0:0"), FALSE);
}

static void add_costs(GPtrArray *settings, const mv_calibration *calibration) {
    g_ptr_array_add(settings, g_strdup_printf("smpi/send-is-detached-thresh:%ld", calibration->eager_limit));
    g_ptr_array_add(settings, overhead_setting("smpi/os", calibration->send));
    g_ptr_array_add(settings, overhead_setting("smpi/ois", calibration->isend));
    g_ptr_array_add(settings, overhead_setting("smpi/or", calibration->receive));
    g_ptr_array_add(settings, g_strdup_printf("mpiverse/copy-cost:%.17g", calibration->copy));
    g_ptr_array_add(settings, g_strdup_printf("mpiverse/waitall-fast:%.17g", calibration->waitall_fast));
    g_ptr_array_add(settings, g_strdup_printf("mpiverse/waitall-null:%.17g", calibration->waitall_null));
    g_ptr_array_add(settings, g_strdup_printf("mpiverse/waitall-statuses:%.17g", calibration->waitall_statuses));
    g_ptr_array_add(settings, g_strdup_printf("mpiverse/waitall-allocation:%.17g", calibration->waitall_allocation));
}

/* The host that, with rank 0's, stands for the two that were measured; or -1 if the job has no such pair. */
static int partner_host(const mv_calibration *calibration, const mv_placement *placement) {
    if (calibration->hosts == 1 && placement->host_of->len > 1)
        return g_array_index(placement->host_of, int, 1);
    return placement->hosts->len > 1 ? 1 : -1;
}

static void add_pair(GString *job, const mv_calibration *calibration, mv_level level) {
    g_autoptr(GArray) pieces = mv_piecewise_join(calibration->pairs[level][MV_PING_PONG], MV_NEVER_COPIED_BYTES);
    for (guint i = 0; i < pieces->len; i++) {
        const mv_piece *piece = &g_array_index(pieces, mv_piece, i);
        mv_job_add(job, "pair-piece", "%d %ld %a %a", level, piece->from, piece->fixed, piece->per_byte);
    }
    mv_job_add(job, "pair-gap", "%d %a", level, mv_calibrated_gap(calibration, level));
    if (level != MV_OTHER_NODE)
        mv_job_add(job, "measured-in-node", "1");
}

void mv_job_calibrate(GString *job, GPtrArray *settings, const mv_options *options, const mv_placement *placement) {
    const mv_calibration *calibration = mv_calibration_in_force(options);
    for (mv_level level = 0; calibration && level < MV_LEVELS; level++)
        if (calibration->pairs[level][MV_PING_PONG])
            add_pair(job, calibration, level);
    if (!calibration || !calibration->network)
        return;
    if (!mv_calibration_has_pairs(calibration)) {
        add_costs(settings, calibration);
        mv_job_add(job, "fitted-hosts", "%d", calibration->hosts);
    }
    g_ptr_array_add(settings, g_strdup("network/model:SMPI"));
    g_ptr_array_add(settings, g_strdup("smpi/lat-factor:" MV_FITTED));
    g_ptr_array_add(settings, g_strdup("smpi/bw-factor:" MV_FITTED));
    for (guint i = 0; i < calibration->network->len; i++) {
        const mv_piece *piece = &g_array_index(calibration->network, mv_piece, i);
        mv_job_add(job, "fitted-piece", "%ld %a %a", i ? piece->from + MV_ENVELOPE_BYTES - 1 : 0, piece->fixed,
                   1 / piece->per_byte);
    }
    int partner = options->platform ? partner_host(calibration, placement) : -1;
    if (partner >= 0)
        mv_job_add(job, "fitted-partner", "%d", partner);
    if (partner < 0 || calibration->nominal_bandwidth > 0)
        mv_job_add(job, "nominal-bandwidth", "%a", mv_calibrated_link_bandwidth(calibration));
    if (partner < 0 || calibration->nominal_latency > 0)
        mv_job_add(job, "nominal-latency", "%a", 2 * mv_calibrated_link_latency(calibration));
}
