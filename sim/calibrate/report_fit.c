#include "sim/calibrate/report_fit.h"

#include "support/diagnostics.h"

#include <math.h>

static const double DOUBTFUL_ERROR = 0.25, DOUBTFUL_NOISE = 0.5;

/* As parts of the measured time that is fitted. */
typedef struct quality {
    guint sizes;
    double median_error, worst_error;
    long worst_size;
    double noise; /* by how much the median round was slower than that, for the median size */
} quality;

static quality quality_of(const mv_calibration *calibration, const mv_measurements *measurements, mv_series series) {
    const GArray *figures = measurements->series[series];
    quality found = {.sizes = figures->len};
    g_autofree double *errors = g_new0(double, found.sizes + 1), *noises = g_new0(double, found.sizes + 1);
    for (guint i = 0; i < found.sizes; i++) {
        const mv_figure *figure = &g_array_index(figures, mv_figure, i);
        double scale = fmax(figure->low, 1e-9);
        errors[i] = fabs(mv_fitted_seconds(calibration, series, figure->size) - figure->low) / scale;
        noises[i] = (figure->median - figure->low) / scale;
        if (errors[i] >= found.worst_error) {
            found.worst_error = errors[i];
            found.worst_size = figure->size;
        }
    }
    found.median_error = mv_median(errors, found.sizes);
    found.noise = mv_median(noises, found.sizes);
    return found;
}

json_t *mv_fit_quality_json(const mv_calibration *calibration, const mv_measurements *measurements) {
    json_t *all = json_object();
    for (mv_series series = 0; series < MV_SERIES; series++) {
        quality found = quality_of(calibration, measurements, series);
        json_object_set_new(all, mv_series_names[series],
                            json_pack("{si sf sf sI sf}", "sizes", found.sizes, "median_error", found.median_error,
                                      "worst_error", found.worst_error, "worst_size", (json_int_t)found.worst_size,
                                      "noise", found.noise));
    }
    return all;
}

static void print_network(FILE *out, const mv_calibration *calibration) {
    fprintf(out, "%-16s %12s %14s %16s%s\n", "Network", "from bytes", "latency, us", "bandwidth, MB/s",
            calibration->nominal_bandwidth > 0 ? "  of nominal" : "");
    for (guint i = 0; i < calibration->network->len; i++) {
        const mv_piece *piece = &g_array_index(calibration->network, mv_piece, i);
        fprintf(out, "%-16s %12ld %14.3f %16.2f", "", piece->from, piece->fixed * 1e6, 1e-6 / piece->per_byte);
        if (calibration->nominal_bandwidth > 0)
            fprintf(out, " %10.1f%%", 100 / piece->per_byte / calibration->nominal_bandwidth);
        fputc('\n', out);
    }
}

static void print_overhead(FILE *out, const char *name, const GArray *pieces) {
    for (guint i = 0; i < pieces->len; i++) {
        const mv_piece *piece = &g_array_index(pieces, mv_piece, i);
        fprintf(out, "  %-14s %12ld %14.3f %16.4f\n", i ? "" : name, piece->from, piece->fixed * 1e6,
                piece->per_byte * 1e9);
    }
}

static void print_quality(FILE *out, const mv_calibration *calibration, const mv_measurements *measurements) {
    fprintf(out, "%-18s %6s %13s %12s %10s %8s\n", "Quality", "sizes", "median error", "worst error", "at size",
            "noise");
    for (mv_series series = 0; series < MV_SERIES; series++) {
        quality found = quality_of(calibration, measurements, series);
        if (found.sizes)
            fprintf(out, "  %-16s %6u %12.1f%% %11.1f%% %10ld %7.0f%%\n", mv_series_names[series], found.sizes,
                    100 * found.median_error, 100 * found.worst_error, found.worst_size, 100 * found.noise);
    }
}

void mv_print_fit(FILE *out, const mv_calibration *calibration, const mv_measurements *measurements) {
    fprintf(out, "%s, between two ranks on %s. Sends wait for their receive from %ld bytes.\n\n",
            calibration->library ? calibration->library : "An MPI library",
            calibration->hosts == 1 ? "one host" : "two hosts", calibration->eager_limit);
    print_network(out, calibration);
    fprintf(out, "\n%-16s %12s %14s %16s\n", "Processor", "from bytes", "us a message", "ns a byte");
    print_overhead(out, "MPI_Send", calibration->send);
    print_overhead(out, "MPI_Isend", calibration->isend);
    print_overhead(out, "MPI_Recv", calibration->receive);
    fprintf(out, "  %-14s %44.4f\n\n", "each copy", calibration->copy * 1e9);
    fprintf(out,
            "MPI_Waitall takes %.1f ns a request with statuses ignored, %.1f with a null in each batch and %.1f with "
            "statuses,\nand %.0f ns more a call above %d requests.\n\n",
            calibration->waitall_fast * 1e9, calibration->waitall_null * 1e9, calibration->waitall_statuses * 1e9,
            calibration->waitall_allocation * 1e9, MV_MEASURED_BATCH);
    print_quality(out, calibration, measurements);
    fflush(out);
    quality ping_pong = quality_of(calibration, measurements, MV_OF_PING_PONG);
    if (ping_pong.worst_error > DOUBTFUL_ERROR)
        mv_warn("the fit misses the ping-pong of %ld bytes by %.0f%%", ping_pong.worst_size,
                100 * ping_pong.worst_error);
    if (ping_pong.noise > DOUBTFUL_NOISE)
        mv_warn("a usual round took %.0f%% longer than the best; measure again when the machine is quiet",
                100 * ping_pong.noise);
}
