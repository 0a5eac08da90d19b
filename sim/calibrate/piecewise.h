/* Times that are linear in a size, piece by piece, and how to fit them to measurements. */
#ifndef MV_PIECEWISE_H
#define MV_PIECEWISE_H

#include <glib.h>

/* It holds from its size up to that of the next piece. */
typedef struct mv_piece {
    long from;
    double fixed, per_byte;
} mv_piece;

typedef struct mv_point {
    long size;
    double seconds;
    double tolerance; /* errors are counted in multiples of this many seconds */
} mv_point;

/* `pieces` is an array of mv_piece in order of size. Without any the time is 0. */
double mv_piecewise_at(const GArray *pieces, long size);

/* Appends the pieces that fit best, by least squares; the first starts at `from`. No piece has a negative fixed part or
 * a slope below `least_slope`. The points are in order of size, and no two have the same. */
void mv_piecewise_fit(GArray *pieces, long from, const mv_point *points, int count, double least_slope);
/* Pieces that join the points, of which there is one or more, and never fall but at the size `change`, where the
 * protocol may change. A point that is above a later one is noise, and gets that one's time. The last piece rises. */
GArray *mv_piecewise_join(const GArray *points, long change);

#endif
