/* The times of one collective over rank counts, sizes and algorithms, and the forms in which they are shown. */
#ifndef MV_PREDICTION_H
#define MV_PREDICTION_H

#include "cli/prediction/basis.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct mv_row {
    long ranks, bytes;
    const char *algorithm;
    bool applies;     /* the algorithm can serve these ranks and this size; if not, nothing below is set */
    bool is_optional; /* it was asked for only where the library selects it, and elsewhere counts as not applying */
    bool selected, best, is_lower_bound;
    double seconds, mean_seconds; /* of the last rank, and over all */
    const char *link;             /* or whatever else is the busiest; NULL if no message travels */
    double link_seconds;
    bool has_bulk; /* its messages spend more time on their bytes than on latency */
} mv_row;

/* Between these two neighbours the best algorithm changes. */
typedef struct mv_crossover {
    const mv_row *below, *above;
} mv_crossover;

typedef struct mv_prediction {
    const char *collective, *model;
    const char *selector; /* who picks the rows that are `selected`, such as "MPICH" */
    const char *platform; /* its name, for people */
    long groups[2];       /* of an intercommunicator; otherwise 0 */
    mv_basis basis;
    guint rank_counts, sizes, algorithms;
    mv_row *rows;          /* by rank count, then size, then algorithm */
    bool runs_along_ranks; /* a series has one size; otherwise one rank count */
    GArray *crossovers;
    const char *measured_name; /* NULL unless there are measurements */
    double *measured;          /* for each rank count and size, the mean over the ranks; or 0 */
} mv_prediction;

/* The first of the algorithms' rows. */
static inline mv_row *mv_rows_at(const mv_prediction *prediction, guint rank_count, guint size) {
    return prediction->rows + ((size_t)rank_count * prediction->sizes + size) * prediction->algorithms;
}

static inline mv_row *mv_rows_end(const mv_prediction *prediction) {
    return mv_rows_at(prediction, prediction->rank_counts, 0);
}

static inline guint mv_series_count(const mv_prediction *prediction) {
    return prediction->runs_along_ranks ? prediction->sizes : prediction->rank_counts;
}

static inline guint mv_series_length(const mv_prediction *prediction) {
    return prediction->runs_along_ranks ? prediction->rank_counts : prediction->sizes;
}

/* The first of the algorithms' rows at a place in a series. */
static inline mv_row *mv_rows_in(const mv_prediction *prediction, guint series, guint place) {
    return prediction->runs_along_ranks ? mv_rows_at(prediction, place, series) : mv_rows_at(prediction, series, place);
}

/* What was measured for the row's ranks and size; or 0. */
static inline double mv_measured_at(const mv_prediction *prediction, const mv_row *row) {
    return prediction->measured ? prediction->measured[(row - prediction->rows) / prediction->algorithms] : 0;
}

/* The part of the time for which the row's link is busy. */
static inline double mv_link_share(const mv_row *row) {
    return row->seconds > 0 ? MIN(row->link_seconds / row->seconds, 1) : 0;
}

/* Whether the measurement is held against this row: that of the library's selection, or of the only algorithm. */
bool mv_is_compared(const mv_prediction *prediction, const mv_row *row);
/* Whether the algorithm has a time anywhere. */
bool mv_algorithm_has_rows(const mv_prediction *prediction, guint algorithm);
/* False if all that was asked for is one algorithm, or the library's selection. */
bool mv_has_rivals(const mv_prediction *prediction);
/* Marks the best rows, and lists the crossovers. */
void mv_prediction_judge(mv_prediction *prediction);
/* "scatter on the default cluster, flow model" */
char *mv_prediction_title(const mv_prediction *prediction);

void mv_print_prediction(FILE *out, const mv_prediction *prediction);
void mv_write_prediction_json(const char *path, const mv_prediction *prediction);
void mv_write_prediction_csv(const char *path, const mv_prediction *prediction);
void mv_write_prediction_plot(const char *path, const mv_prediction *prediction);

#endif
