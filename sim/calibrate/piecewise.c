#include "sim/calibrate/piecewise.h"

#include <math.h>
#include <stdbool.h>

enum {
    LEAST_POINTS = 3,    /* of a piece; a line through two would fit any noise */
    PRICE_OF_A_PIECE = 4 /* in squared tolerances */
};

double mv_piecewise_at(const GArray *pieces, long size) {
    for (guint i = pieces->len; i-- > 0;) {
        const mv_piece *piece = &g_array_index(pieces, mv_piece, i);
        if (piece->from <= size)
            return piece->fixed + piece->per_byte * (double)size;
    }
    return 0;
}

static double error_of(mv_piece line, const mv_point *points, int count) {
    double sum = 0;
    for (const mv_point *each = points; each < points + count; each++)
        sum += pow((line.fixed + line.per_byte * (double)each->size - each->seconds) / each->tolerance, 2);
    return sum;
}

/* If the best of all lines breaks a bound, the best that keeps them lies on one. */
static mv_piece best_line(const mv_point *points, int count, double least_slope) {
    double total = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (const mv_point *each = points; each < points + count; each++) {
        double weight = pow(each->tolerance, -2), size = (double)each->size;
        total += weight;
        x += weight * size;
        y += weight * each->seconds;
        xx += weight * size * size;
        xy += weight * size * each->seconds;
    }
    mv_piece flattest = {0, fmax(0, (y - least_slope * x) / total), least_slope};
    if (count == 1)
        return flattest;
    double slope = (total * xy - x * y) / (total * xx - x * x);
    mv_piece unbounded = {0, (y - slope * x) / total, slope}, through_zero = {0, 0, fmax(least_slope, xy / xx)};
    if (unbounded.fixed >= 0 && slope >= least_slope)
        return unbounded;
    return error_of(flattest, points, count) <= error_of(through_zero, points, count) ? flattest : through_zero;
}

/* The best way to cover the points from some index on. */
typedef struct cover {
    double cost;
    mv_piece first;
    int next; /* the index after the first piece */
} cover;

void mv_piecewise_fit(GArray *pieces, long from, const mv_point *points, int count, double least_slope) {
    cover *best = g_new0(cover, count + 1);
    for (int start = count - 1; start >= 0; start--) {
        best[start] = (cover){.cost = INFINITY, .next = count};
        for (int end = start + MIN(LEAST_POINTS, count); end <= count; end++) {
            mv_piece line = best_line(points + start, end - start, least_slope);
            double cost = error_of(line, points + start, end - start) + PRICE_OF_A_PIECE + best[end].cost;
            if (cost < best[start].cost)
                best[start] = (cover){cost, line, end};
        }
    }
    for (int i = 0; i < count; i = best[i].next) {
        mv_piece piece = best[i].first;
        piece.from = i == 0 ? from : (long)sqrt((double)points[i - 1].size * (double)points[i].size) + 1;
        g_array_append_val(pieces, piece);
    }
    g_free(best);
}

static GArray *without_noise(const GArray *points, long change) {
    GArray *smooth = g_array_copy((GArray *)points);
    for (mv_point *first = (mv_point *)smooth->data, *each = first + smooth->len - 1; each > first; each--)
        if (each->size < change || each[-1].size >= change)
            each[-1].seconds = fmin(each[-1].seconds, each->seconds);
    return smooth;
}

static void append_line(GArray *pieces, long from, const mv_point *through, double slope) {
    g_array_append_vals(pieces, &(mv_piece){from, through->seconds - slope * (double)through->size, slope}, 1);
}

GArray *mv_piecewise_join(const GArray *points, long change) {
    g_autoptr(GArray) smooth = without_noise(points, change);
    const mv_point *first = (const mv_point *)smooth->data, *last = first + smooth->len - 1;
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(mv_piece));
    double slope = 0;
    if (first->size > 0)
        append_line(pieces, 0, first, 0);
    for (const mv_point *each = first; each < last; each++) {
        bool falls = each[1].seconds < each->seconds;
        slope = falls ? slope : (each[1].seconds - each->seconds) / (double)(each[1].size - each->size);
        append_line(pieces, each->size, each, slope);
        if (falls && each[1].size > change)
            append_line(pieces, change, each + 1, 0);
    }
    /* The last step may have left a cache, or be noise; a large message's own rate is safer. Small ones have none. */
    double own = last->seconds / (double)MAX(last->size, 1);
    append_line(pieces, last->size, last, last->size >= change ? CLAMP(slope, own / 2, own) : fmax(slope, 1e-15));
    return pieces;
}
