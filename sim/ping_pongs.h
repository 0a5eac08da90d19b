/* What a calibration says of a message that is alone, for each distance between two ranks. */
#ifndef MV_PING_PONGS_H
#define MV_PING_PONGS_H

#include "base/alloc.h"
#include "wire/levels.h"

#include <stdbool.h>

typedef struct mv_line {
    double fixed, per_byte;
} mv_line;

typedef struct mv_ping_pong_piece {
    double from; /* bytes */
    mv_line line;
} mv_ping_pong_piece;

typedef struct mv_ping_pong {
    MV_ARRAY(mv_ping_pong_piece) pieces;
    bool is_flight; /* as in format 1, the pieces leave out the overheads, and count the envelope among the bytes */
    double empty;   /* the time of a message with no data */
    mv_line direct; /* that of large messages, carried on down to small ones */
    double gap;     /* from one small message of a stream to the next; 0 if it is not known */
} mv_ping_pong;

static inline double mv_line_at(mv_line line, double bytes) {
    return line.fixed + line.per_byte * bytes;
}

/* Reads the job. */
void mv_ping_pongs_load(void);
/* NULL if it was not measured. Inside a node, the nearest level that was measured stands in. */
const mv_ping_pong *mv_ping_pong_of(mv_level level);
mv_line mv_ping_pong_line(const mv_ping_pong *measured, double bytes);

static inline double mv_ping_pong_at(const mv_ping_pong *measured, double bytes) {
    return mv_line_at(mv_ping_pong_line(measured, bytes), bytes);
}

#endif
