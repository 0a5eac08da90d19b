/* What a real MPI library costs on a real machine, and the file that holds it. docs/calibrate.md has the format. */
#ifndef MV_CALIBRATION_H
#define MV_CALIBRATION_H

#include "sim/calibrate/piecewise.h"

#include <jansson.h>

enum {
    MV_CALIBRATION_FORMAT = 1,
    MV_LARGEST_CALIBRATED = 1 << 30, /* bytes; SimGrid holds the sizes of its factors in an int */
};

/* Seconds, bytes and bytes a second. Arrays hold mv_piece. */
typedef struct mv_calibration {
    const char *library;
    int hosts;                                 /* 1 if the two ranks shared one, or 2 */
    double nominal_bandwidth, nominal_latency; /* of each host's link; 0 if not known */
    long eager_limit;
    GArray *network;                /* the latency, and 1 / the bandwidth, of a flow: these apply to the envelope too */
    GArray *send, *isend, *receive; /* besides the copy */
    double copy;
    double waitall_fast, waitall_null, waitall_statuses, waitall_allocation;
} mv_calibration;

mv_calibration mv_calibration_read(const char *path);
/* `quality` is for people to read; it is taken over. */
void mv_calibration_write(const char *path, const mv_calibration *calibration, json_t *quality);

#endif
