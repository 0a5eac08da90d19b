#include "sim/calibrate/fitting.h"

#include "wire/envelope.h"

#include <math.h>

/* The errors that are not worth another piece, as parts of the measured time. The largest messages get the least,
 * because all still larger ones are extrapolated from them. */
static const double OVERHEAD_TOLERANCE = 0.1, FLOW_TOLERANCE = 0.02, LARGEST_TOLERANCE = 0.005;
/* A real send can return after its message has arrived, but a simulated message leaves after the overhead. So overheads
 * may take only this much of a ping-pong. */
static const double MOST_OVERHEAD = 0.9;
static const double CLOCK_STEP = 1e-9;

static double overheads_of_ping_pong(const mv_calibration *calibration, long size) {
    if (size >= calibration->eager_limit)
        return 0;
    return mv_piecewise_at(calibration->send, size) + mv_piecewise_at(calibration->receive, size) +
           2 * calibration->copy * (double)size;
}

static double flow_seconds(const GArray *network, long size) {
    const mv_piece *piece = &g_array_index(network, mv_piece, network->len - 1);
    while (piece->from > size)
        piece--;
    return piece->fixed + piece->per_byte * (double)(size + MV_ENVELOPE_BYTES);
}

double mv_fitted_seconds(const mv_calibration *calibration, mv_series series, long size) {
    double copy = size < calibration->eager_limit ? calibration->copy * (double)size : 0;
    double allocation = size > MV_MEASURED_BATCH ? calibration->waitall_allocation : 0;
    switch (series) {
    case MV_OF_PING_PONG:
        return overheads_of_ping_pong(calibration, size) + flow_seconds(calibration->network, size);
    case MV_OF_SEND:
        return mv_piecewise_at(calibration->send, size) + copy;
    case MV_OF_ISEND:
        return mv_piecewise_at(calibration->isend, size) + copy;
    case MV_OF_RECEIVE:
        return mv_piecewise_at(calibration->receive, size) + copy;
    case MV_OF_COPY:
        return calibration->copy * (double)size;
    case MV_OF_WAITALL_FAST:
        return calibration->waitall_fast * (double)size + allocation;
    case MV_OF_WAITALL_NULL:
        return calibration->waitall_null * (double)size + allocation;
    default:
        return calibration->waitall_statuses * (double)size + allocation;
    }
}

/* Noise only adds time, and under one protocol more bytes take no less. So no point keeps more than a larger one has.
 */
static GArray *points_of(const mv_measurements *measurements, mv_series series, double tolerance) {
    const GArray *figures = measurements->series[series];
    GArray *points = g_array_new(FALSE, FALSE, sizeof(mv_point));
    mv_point last = {.size = G_MAXLONG, .seconds = INFINITY};
    for (guint i = figures->len; i-- > 0;) {
        const mv_figure *figure = &g_array_index(figures, mv_figure, i);
        if (figure->size < measurements->eager_limit && last.size >= measurements->eager_limit)
            last.seconds = INFINITY;
        double seconds = fmin(figure->low, last.seconds);
        last = (mv_point){figure->size, seconds, tolerance * fmax(seconds, CLOCK_STEP)};
        g_array_prepend_val(points, last);
    }
    return points;
}

/* No piece spans the change of protocol. */
static GArray *fit_pieces(const GArray *points, long eager_limit, double least_slope) {
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(mv_piece));
    const mv_point *all = (const mv_point *)points->data;
    int count = (int)points->len, eager = 0;
    while (eager < count && all[eager].size < eager_limit)
        eager++;
    mv_piecewise_fit(pieces, 0, all, eager, least_slope);
    if (eager < count)
        mv_piecewise_fit(pieces, eager ? eager_limit : 0, all + eager, count - eager, least_slope);
    return pieces;
}

static double fit_copy(const GArray *figures) {
    g_autofree double *per_byte = g_new0(double, figures->len + 1);
    for (guint i = 0; i < figures->len; i++) {
        const mv_figure *figure = &g_array_index(figures, mv_figure, i);
        per_byte[i] = figure->low / (double)MAX(figure->size, 1);
    }
    return mv_median(per_byte, figures->len);
}

static GArray *fit_overhead(const mv_measurements *measurements, mv_series series, double copy) {
    g_autoptr(GArray) points = points_of(measurements, series, OVERHEAD_TOLERANCE);
    for (guint i = 0; i < points->len; i++) {
        mv_point *point = &g_array_index(points, mv_point, i);
        if (point->size < measurements->eager_limit)
            point->seconds -= copy * (double)point->size;
    }
    return fit_pieces(points, measurements->eager_limit, 0);
}

static void scale_eager_pieces(GArray *pieces, long eager_limit, double factor) {
    for (guint i = 0; i < pieces->len && g_array_index(pieces, mv_piece, i).from < eager_limit; i++) {
        g_array_index(pieces, mv_piece, i).fixed *= factor;
        g_array_index(pieces, mv_piece, i).per_byte *= factor;
    }
}

static void leave_time_for_flows(mv_calibration *calibration, const GArray *ping_pongs) {
    double factor = 1;
    for (guint i = 0; i < ping_pongs->len; i++) {
        const mv_point *point = &g_array_index(ping_pongs, mv_point, i);
        double overheads = overheads_of_ping_pong(calibration, point->size);
        if (overheads > 0)
            factor = fmin(factor, MOST_OVERHEAD * point->seconds / overheads);
    }
    scale_eager_pieces(calibration->send, calibration->eager_limit, factor);
    scale_eager_pieces(calibration->isend, calibration->eager_limit, factor);
    scale_eager_pieces(calibration->receive, calibration->eager_limit, factor);
    calibration->copy *= factor;
}

static double last_step_of(const GArray *flows) {
    const mv_point *last = &g_array_index(flows, mv_point, flows->len - 1), *before = last - 1;
    return (last->seconds - before->seconds) / (double)(last->size - before->size);
}

/* A last piece that would need a negative latency makes up for it with too much bandwidth. Sizes beyond the measured
 * ones get that of the step between the two largest. */
static void extrapolate(GArray *network, const GArray *flows) {
    mv_piece last = g_array_index(network, mv_piece, network->len - 1);
    mv_piece beyond = {g_array_index(flows, mv_point, flows->len - 1).size + 1, 0, last_step_of(flows)};
    if (last.fixed == 0 && beyond.per_byte > last.per_byte * (1 + 1e-6))
        g_array_append_val(network, beyond);
}

/* Small sizes say little about bandwidth, and a piece with no bound on it would let many small messages through a link
 * at any rate. So none may be faster than the fastest flow, or than the step between the two largest. */
static double least_slope_of(const GArray *flows) {
    double least = INFINITY, step = last_step_of(flows);
    for (guint i = 0; i < flows->len; i++)
        least = fmin(least, g_array_index(flows, mv_point, i).seconds / (double)g_array_index(flows, mv_point, i).size);
    return fmax(CLAMP(step, least / 2, least), 1e-15);
}

/* A flow takes what the overheads leave of a ping-pong. */
static void fit_network(mv_calibration *calibration, const mv_measurements *measurements) {
    g_autoptr(GArray) points = points_of(measurements, MV_OF_PING_PONG, FLOW_TOLERANCE);
    long largest = g_array_index(points, mv_point, points->len - 1).size;
    leave_time_for_flows(calibration, points);
    for (guint i = 0; i < points->len; i++) {
        mv_point *point = &g_array_index(points, mv_point, i);
        if (point->size >= largest / 2)
            point->tolerance *= LARGEST_TOLERANCE / FLOW_TOLERANCE;
        point->seconds -= overheads_of_ping_pong(calibration, point->size);
        point->size += MV_ENVELOPE_BYTES;
    }
    calibration->network = fit_pieces(points, calibration->eager_limit + MV_ENVELOPE_BYTES, least_slope_of(points));
    extrapolate(calibration->network, points);
    for (guint i = 1; i < calibration->network->len; i++)
        g_array_index(calibration->network, mv_piece, i).from -= MV_ENVELOPE_BYTES;
}

/* What the first request beyond a batch costs more than one inside it. That is less than the machine's speed drifts, so
 * the two calls are compared round by round. */
static double fit_allocation(const mv_measurements *measurements) {
    const GArray *batch = mv_figure_of(measurements, MV_OF_WAITALL_FAST, MV_MEASURED_BATCH)->rounds;
    const GArray *one_more = mv_figure_of(measurements, MV_OF_WAITALL_FAST, MV_MEASURED_BATCH + 1)->rounds;
    guint rounds = MIN(batch->len, one_more->len);
    g_autofree double *excess = g_new(double, rounds);
    for (guint i = 0; i < rounds; i++)
        excess[i] = g_array_index(one_more, double, i) -
                    g_array_index(batch, double, i) * (MV_MEASURED_BATCH + 1) / MV_MEASURED_BATCH;
    return fmax(0, mv_median(excess, rounds));
}

static double per_request(const mv_measurements *measurements, mv_series series, double allocation) {
    return fmax(0, mv_figure_of(measurements, series, MV_MEASURED_REQUESTS)->low - allocation) / MV_MEASURED_REQUESTS;
}

static void fit_waitall(mv_calibration *calibration, const mv_measurements *measurements) {
    double allocation = fit_allocation(measurements);
    calibration->waitall_allocation = allocation;
    calibration->waitall_fast = per_request(measurements, MV_OF_WAITALL_FAST, allocation);
    calibration->waitall_null = per_request(measurements, MV_OF_WAITALL_NULL, allocation);
    calibration->waitall_statuses = per_request(measurements, MV_OF_WAITALL_STATUSES, allocation);
}

mv_calibration mv_fit(const mv_measurements *measurements) {
    mv_calibration calibration = {.library = measurements->library,
                                  .hosts = measurements->hosts,
                                  .eager_limit = measurements->eager_limit,
                                  .copy = fit_copy(measurements->series[MV_OF_COPY])};
    calibration.send = fit_overhead(measurements, MV_OF_SEND, calibration.copy);
    calibration.isend = fit_overhead(measurements, MV_OF_ISEND, calibration.copy);
    calibration.receive = fit_overhead(measurements, MV_OF_RECEIVE, calibration.copy);
    fit_network(&calibration, measurements);
    fit_waitall(&calibration, measurements);
    return calibration;
}
