/* Quantities with SimGrid's units, as people write them. */
#ifndef MV_UNITS_H
#define MV_UNITS_H

#include <stdbool.h>

typedef enum mv_dimension { MV_BANDWIDTH, MV_TIME, MV_SPEED } mv_dimension;

typedef struct mv_quantity {
    double value;   /* in bytes a second, seconds or flops a second */
    char *spelling; /* as SimGrid reads it */
    char *fault;    /* instead, what is wrong and how to mend it; continues a sentence that names the text */
    bool has_unit;
} mv_quantity;

/* Besides SimGrid's own spellings it takes "10 Gbps", "10Gb/s", "10 Gbit/s", "2µs", "2 usec" and "1 GFLOPS". */
mv_quantity mv_quantity_parse(mv_dimension dimension, const char *text);
/* The value; or a refusal that starts with `where`, such as the name of a flag. */
double mv_quantity_of(const char *where, mv_dimension dimension, const char *text);
/* A finite decimal number and nothing else. */
bool mv_real_number(const char *text, double *number);

#endif
