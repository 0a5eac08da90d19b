/* The times of one collective over rank counts, sizes and algorithms, and the forms in which they are shown. */
#ifndef MV_PREDICTION_H
#define MV_PREDICTION_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct mv_row {
    long ranks, bytes;
    const char *algorithm;
    bool applies; /* the algorithm can serve these ranks and this size; if not, nothing below is set */
    bool selected, best, is_lower_bound;
    double seconds;
    const char *link; /* the busiest; NULL if no message travels */
    double link_seconds;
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
    guint rank_counts, sizes, algorithms;
    mv_row *rows; /* by rank count, then size, then algorithm */
    GArray *crossovers;
} mv_prediction;

/* The first of the algorithms' rows. */
static inline mv_row *mv_rows_at(const mv_prediction *prediction, guint rank_count, guint size) {
    return prediction->rows + ((size_t)rank_count * prediction->sizes + size) * prediction->algorithms;
}

static inline mv_row *mv_rows_end(const mv_prediction *prediction) {
    return mv_rows_at(prediction, prediction->rank_counts, 0);
}

/* A series runs along the sizes, unless there is only one size and there are several rank counts. */
static inline bool mv_runs_along_ranks(const mv_prediction *prediction) {
    return prediction->sizes == 1 && prediction->rank_counts > 1;
}

static inline guint mv_series_length(const mv_prediction *prediction) {
    return mv_runs_along_ranks(prediction) ? prediction->rank_counts : prediction->sizes;
}

/* The part of the time for which the row's link is busy. */
static inline double mv_link_share(const mv_row *row) {
    return row->seconds > 0 ? MIN(row->link_seconds / row->seconds, 1) : 0;
}

/* Marks the best rows, and lists the crossovers. */
void mv_prediction_judge(mv_prediction *prediction);
/* "scatter on the default cluster, flow model" */
char *mv_prediction_title(const mv_prediction *prediction);

void mv_print_prediction(FILE *out, const mv_prediction *prediction);
void mv_write_prediction_json(const char *path, const mv_prediction *prediction);
void mv_write_prediction_csv(const char *path, const mv_prediction *prediction);
void mv_write_prediction_plot(const char *path, const mv_prediction *prediction);

#endif
