/* Says what each operation of an execution is by its contents, and not by when it was started. */
#ifndef MV_MERGING_LABELS_H
#define MV_MERGING_LABELS_H

#include "checker/graph/records.h"

typedef struct mv_label {
    uint64_t content; /* a message with its data, a receive's pattern, or the terms of a collective */
    uint64_t traffic; /* the messages inside a collective, so far */
    int inner_sends;
    bool calls_back;  /* to an op of the program's */
    mv_op_record *op; /* these two are for in_flight.c */
    int place;
} mv_label;

typedef struct mv_labelled_rank {
    MV_ARRAY(mv_label) labels; /* by the numbers of its operations */
    long visits;               /* it grows when the rank's memory may have changed, although the rank has not run */
} mv_labelled_rank;

extern mv_labelled_rank *mv_labelled;

/* In each execution, once its world is there. */
void mv_labels_begin(void);

static inline mv_label *mv_label_of(const mv_op_record *op) {
    return &mv_labelled[op->rank].labels.items[op->number];
}

/* What an operation that is done gives its rank, or has taken from it. */
uint64_t mv_result_of(const mv_op_record *op);

#endif
