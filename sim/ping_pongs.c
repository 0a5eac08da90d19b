#include "sim/ping_pongs.h"

#include "runtime/job.h"

#include <stdlib.h>

static struct {
    mv_ping_pong measured[MV_LEVELS];
    const mv_ping_pong *in_force[MV_LEVELS];
} levels;

mv_line mv_ping_pong_line(const mv_ping_pong *measured, double bytes) {
    const mv_ping_pong_piece *found = measured->pieces.items, *last = found + measured->pieces.count - 1;
    while (found < last && found[1].from <= bytes)
        found++;
    return found->line;
}

static void read_pairs(void) {
    char *rest;
    for (mv_field field = {0}; mv_job_next("pair-piece", &field);) {
        mv_ping_pong *measured = &levels.measured[strtol(field.value, &rest, 10)];
        double from = strtod(rest, &rest), fixed = strtod(rest, &rest);
        MV_PUSH(measured->pieces, (mv_ping_pong_piece){from, {fixed, strtod(rest, NULL)}});
    }
    for (mv_field field = {0}; mv_job_next("pair-gap", &field);) {
        mv_ping_pong *measured = &levels.measured[strtol(field.value, &rest, 10)];
        measured->gap = strtod(rest, NULL);
    }
}

/* These pieces hold above their size. */
static void read_flights(mv_ping_pong *measured) {
    measured->is_flight = true;
    for (mv_field field = {0}; mv_job_next("fitted-piece", &field);) {
        char *rest;
        double above = strtod(field.value, &rest), latency = strtod(rest, &rest);
        MV_PUSH(measured->pieces, (mv_ping_pong_piece){above + 1, {latency, 1 / strtod(rest, NULL)}});
    }
}

static void find_direct_line(mv_ping_pong *measured) {
    double large = MV_NEVER_COPIED_BYTES, time = mv_ping_pong_at(measured, large);
    double slope = (mv_ping_pong_at(measured, 4 * large) - time) / (3 * large);
    measured->empty = mv_ping_pong_at(measured, 0);
    measured->direct.fixed = MV_MIN(MV_MAX(time - slope * large, measured->empty), time);
    measured->direct.per_byte = (time - measured->direct.fixed) / large;
}

void mv_ping_pongs_load(void) {
    static const mv_level nearest[MV_OTHER_NODE][MV_OTHER_NODE] = {
        [MV_SAME_CACHE] = {MV_SAME_CACHE, MV_SAME_SOCKET, MV_OTHER_SOCKET},
        [MV_SAME_SOCKET] = {MV_SAME_SOCKET, MV_SAME_CACHE, MV_OTHER_SOCKET},
        [MV_OTHER_SOCKET] = {MV_OTHER_SOCKET, MV_SAME_SOCKET, MV_SAME_CACHE}};
    int hosts = (int)mv_job_number("fitted-hosts", 0);
    read_pairs();
    if (hosts > 0)
        read_flights(&levels.measured[MV_OTHER_NODE]);
    if (hosts == 1)
        read_flights(&levels.measured[MV_SAME_SOCKET]);
    for (mv_level level = 0; level < MV_LEVELS; level++) {
        if (levels.measured[level].pieces.count == 0)
            continue;
        find_direct_line(&levels.measured[level]);
        levels.in_force[level] = &levels.measured[level];
    }
    for (mv_level level = 0; level < MV_OTHER_NODE; level++)
        for (const mv_level *each = nearest[level]; each < nearest[level] + MV_OTHER_NODE; each++)
            if (!levels.in_force[level] && levels.measured[*each].pieces.count > 0)
                levels.in_force[level] = &levels.measured[*each];
}

const mv_ping_pong *mv_ping_pong_of(mv_level level) {
    return levels.in_force[level];
}
