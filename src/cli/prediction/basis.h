/* What a prediction rests on, and how far predictions of that kind were from real clusters. */
#ifndef MV_BASIS_H
#define MV_BASIS_H

#include "wire/algorithms.h"

typedef struct mv_basis {
    mv_collective collective;
    bool is_calibrated;
    bool is_as_measured; /* the model, the communicator and any calibration are of the kind that was measured */
} mv_basis;

/* 0 if none has been measured. */
double mv_median_error(const mv_basis *basis);
/* One line for people. */
char *mv_basis_text(const mv_basis *basis);

#endif
