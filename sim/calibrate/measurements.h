/* Reads what sim/calibrate/benchmark/calibration_benchmark.c has printed. */
#ifndef MV_MEASUREMENTS_H
#define MV_MEASUREMENTS_H

#include <glib.h>

#define MV_MEASUREMENTS_HEAD "mpiverse-measurements"

enum { MV_MEASUREMENTS_FORMAT = 1, MV_MEASURED_BATCH = 64, MV_MEASURED_REQUESTS = 1024 };

typedef enum mv_series {
    MV_OF_PING_PONG,
    MV_OF_SEND,
    MV_OF_ISEND,
    MV_OF_RECEIVE,
    MV_OF_COPY,
    MV_OF_WAITALL_FAST,
    MV_OF_WAITALL_NULL,
    MV_OF_WAITALL_STATUSES,
    MV_SERIES
} mv_series;

extern const char *const mv_series_names[MV_SERIES];

typedef struct mv_figure {
    long size;          /* bytes or requests */
    double low, median; /* seconds, over the rounds; the fit uses the low one */
    GArray *rounds;     /* of double, in their order */
} mv_figure;

typedef struct mv_measurements {
    char *library;
    int hosts;
    long eager_limit;
    GArray *series[MV_SERIES]; /* of mv_figure, in order of size */
} mv_measurements;

/* `name` says in messages where the lines are from. What the fit needs is there, or they are refused. */
mv_measurements mv_measurements_parse(const char *name, char **lines);
/* Sorts them. */
double mv_median(double *values, guint count);
/* NULL if that size was not measured. */
const mv_figure *mv_figure_of(const mv_measurements *measurements, mv_series series, long size);

#endif
