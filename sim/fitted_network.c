#include "sim/fitted_network.h"

#include "base/text.h"
#include "runtime/job.h"
#include "runtime/reply.h"
#include "sim/costs.h"
#include "sim/platform.h"
#include "wire/fitted.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A library gets about this much of a link's rate for large messages. */
static const double LEAST_LIKELY_EFFICIENCY = 0.7, MOST_LIKELY_EFFICIENCY = 1.1;

typedef struct piece {
    long above; /* bytes, with the envelope */
    double latency, bandwidth;
} piece;

typedef struct route {
    double latency, narrowest;
    double usable; /* by a lone flow, whose cross traffic may be on its own links */
    MV_ARRAY(const char *) way_back;
} route;

static bool has_option(const char *setting) {
    for (mv_field field = {0}; mv_job_next("cfg", &field);)
        if (strcmp(field.value, setting) == 0)
            return true;
    return false;
}

static void note_way_back(const mv_network_link *link, void *context) {
    route *found = context;
    MV_PUSH(found->way_back, link->name);
}

static void note_link(const mv_network_link *link, void *context) {
    route *found = context;
    bool is_crossed = false;
    for (int i = 0; i < found->way_back.count; i++)
        is_crossed |= link->is_shared && found->way_back.items[i] == link->name;
    found->narrowest = MV_MIN(found->narrowest, link->bandwidth);
    found->usable = MV_MIN(found->usable, link->bandwidth / (1 + (is_crossed ? mv_platform_cross_traffic() : 0)));
}

static route route_to(int partner) {
    route found = {.narrowest = INFINITY, .usable = INFINITY};
    if (partner < 0)
        return found;
    if (mv_platform_cross_traffic() > 0)
        mv_platform_visit_route(partner, 0, note_way_back, &found);
    found.latency = mv_platform_visit_route(0, partner, note_link, &found);
    return found;
}

/* What a lone flow on the measured route would get with a factor of 1. */
static double plain_rate(const route *measured, double nominal) {
    if (isinf(measured->narrowest))
        return nominal;
    if (nominal > 0)
        return nominal * measured->usable / measured->narrowest;
    double delay, rate;
    mv_platform_flow_alone(1, measured->latency, measured->usable, &delay, &rate);
    return rate / mv_platform_efficiency(1);
}

static piece piece_in(const char *text) {
    char *rest;
    long above = strtol(text, &rest, 10);
    double latency = strtod(rest, &rest);
    return (piece){above, MV_MAX(latency, MV_LEAST_LATENCY), strtod(rest, NULL)};
}

static void fit_latency(double plain, const char *between) {
    if (plain == 0) {
        mv_reply("warning", "the route %s has no latency to scale, so the calibration's latencies are lost", between);
        return;
    }
    mv_text factors = {0};
    for (mv_field field = {0}; mv_job_next("fitted-piece", &field);) {
        piece each = piece_in(field.value);
        mv_text_add(&factors, "%s%ld:%.17g", factors.length ? ";" : "", each.above, each.latency / plain);
    }
    mv_platform_configure("smpi/lat-factor", factors.bytes);
}

static void fit_bandwidth(const route *measured, const char *between) {
    double nominal = mv_job_number("nominal-bandwidth", 0), plain = plain_rate(measured, nominal);
    mv_text factors = {0};
    piece last = {0};
    if (plain == 0) /* the route has no links */
        return;
    for (mv_field field = {0}; mv_job_next("fitted-piece", &field);) {
        last = piece_in(field.value);
        mv_text_add(&factors, "%s%ld:%.17g", factors.length ? ";" : "", last.above, last.bandwidth / plain);
    }
    mv_platform_configure("smpi/bw-factor", factors.bytes);
    double efficiency = last.bandwidth / measured->narrowest;
    if (nominal == 0 && (efficiency < LEAST_LIKELY_EFFICIENCY || efficiency > MOST_LIKELY_EFFICIENCY))
        mv_reply("warning",
                 "the route %s has %.4g MB/s, but is scaled to the measured %.4g MB/s; to carry only the efficiency "
                 "over, give `mpiverse calibrate` the --bandwidth of the measured links",
                 between, measured->narrowest / 1e6, last.bandwidth / 1e6);
}

static void warn_of_another_rate(const char *const *host_names) {
    int partner = (int)mv_job_number("fitted-partner", -1);
    if (partner <= 0 || mv_job_text("nominal-bandwidth"))
        return;
    piece last = {0};
    for (mv_field field = {0}; mv_job_next("fitted-piece", &field);)
        last = piece_in(field.value);
    double narrowest = route_to(partner).narrowest, efficiency = last.bandwidth / narrowest;
    if (isinf(narrowest) || (efficiency >= LEAST_LIKELY_EFFICIENCY && efficiency <= MOST_LIKELY_EFFICIENCY))
        return;
    mv_reply("warning",
             "the route from %s to %s has %.4g MB/s and the calibration %.4g MB/s, so a message gets the lesser; to "
             "carry only the efficiency over, give `mpiverse calibrate` the --bandwidth of the measured links",
             host_names[0], host_names[partner], narrowest / 1e6, last.bandwidth / 1e6);
}

void mv_fitted_network_apply(const char *const *host_names) {
    if (!mv_follows_smpi()) {
        warn_of_another_rate(host_names);
        return;
    }
    if (mv_job_text("measured-in-node"))
        mv_reply("warning", "under SMPI's model, the calibration's times inside a node have no effect");
    if (!mv_job_text("fitted-piece"))
        return;
    if (!has_option("network/model:SMPI") && !has_option("network/model:IB")) {
        mv_reply("warning", "the calibration's latencies and bandwidths need network/model:SMPI, and have no effect");
        return;
    }
    int partner = (int)mv_job_number("fitted-partner", -1);
    route measured = route_to(partner);
    const char *between = mv_format("from %s to %s", host_names[0], host_names[MV_MAX(partner, 0)]);
    if (has_option("smpi/lat-factor:" MV_FITTED))
        fit_latency(mv_job_number("nominal-latency", measured.latency), between);
    if (has_option("smpi/bw-factor:" MV_FITTED))
        fit_bandwidth(&measured, between);
}
