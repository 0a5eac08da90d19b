/* The choices that have brought a lone rank to a state, as lines of a schedule. States share their beginnings. */
#ifndef MV_LOCAL_TRAIL_H
#define MV_LOCAL_TRAIL_H

#include "wire/choices.h"

typedef struct mv_trail mv_trail;

/* How a rank has come to a state, and how many calls it has made. */
typedef struct mv_route {
    const mv_trail *trail;
    int calls;
} mv_route;

/* NULL is the empty one. The numbers are those after the rank. The result is in the attempt's heap. */
const mv_trail *mv_trail_extend(const mv_trail *trail, mv_line_kind kind, const int *numbers, int count);
/* The same choices as the trail has made since `from`, which lies on it, but after `to`. It is extended as before. */
const mv_trail *mv_trail_reroute(const mv_trail *trail, mv_route from, mv_route to);
/* The coming execution follows it for that rank, as far as it can. */
void mv_trail_steer(const mv_trail *trail, int rank);

#endif
