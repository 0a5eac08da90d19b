/* What a real MPI library costs on a real machine, and the file that holds it. docs/calibrate.md has the format. */
#ifndef MV_CALIBRATION_H
#define MV_CALIBRATION_H

#include "sim/calibrate/piecewise.h"
#include "wire/levels.h"

#include <jansson.h>
#include <stdbool.h>

enum {
    MV_CALIBRATION_FORMAT = 2,
    MV_LARGEST_CALIBRATED = 1 << 30, /* bytes; SimGrid holds the sizes of its factors in an int */
};

typedef enum mv_pair_test {
    MV_PING_PONG, /* half a round trip */
    MV_STREAM,    /* the time from one message to the next, of many in a row */
    MV_PAIR_TESTS
} mv_pair_test;

/* Seconds, bytes and bytes a second. Arrays hold mv_piece.
 *
 * Format 1 has the costs that our own benchmark gives for one pair of ranks. Format 2 has `pairs` in their place; when
 * it is read, `network` and `hosts` are filled in from the ping-pong between nodes, if there is one. */
typedef struct mv_calibration {
    const char *library;
    int hosts;                                 /* 1 if the two ranks shared one, or 2 */
    double nominal_bandwidth, nominal_latency; /* of each host's link; 0 if not known */
    long eager_limit;
    GArray *network;                /* the latency, and 1 / the bandwidth, of a flow: these apply to the envelope too */
    GArray *send, *isend, *receive; /* besides the copy */
    double copy;
    double waitall_fast, waitall_null, waitall_statuses, waitall_allocation;
    GArray *pairs[MV_LEVELS][MV_PAIR_TESTS]; /* of mv_point, in order of size; NULL if not measured */
} mv_calibration;

bool mv_calibration_has_pairs(const mv_calibration *calibration);
/* The least time from one small message of a stream to the next; 0 if that is not known. */
double mv_calibrated_gap(const mv_calibration *calibration, mv_level level);

mv_calibration mv_calibration_read(const char *path);
/* `quality` is for people to read; it is taken over, and is NULL with `pairs`. */
void mv_calibration_write(const char *path, const mv_calibration *calibration, json_t *quality);

#endif
