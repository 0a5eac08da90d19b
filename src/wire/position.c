#include "wire/position.h"

#include <string.h>

size_t mv_position_bytes(const mv_position *position) {
    return sizeof *position + (size_t)position->most_victims * (size_t)position->ranks * sizeof(mv_point_tally) +
           (size_t)position->depth * sizeof(mv_node);
}

/* No search gets as far as trying more victims than the most. */
int mv_most_victims(long asked, int ranks) {
    int most = ranks - 1 < MV_MOST_VICTIMS ? ranks - 1 : MV_MOST_VICTIMS;
    return asked < most ? (int)asked : most;
}

/* The workers first, since rank 0 is often special. -1 if all have had their turn. */
static int next_victim(const mv_position *position, int level) {
    const mv_point_tally *here = mv_position_tallies(position, level);
    int rank = level < position->most_victims ? position->ranks - 1 : -1;
    while (rank >= 0 && here[rank].tried >= here[rank].known)
        rank--;
    return rank;
}

int mv_position_open_step(const mv_position *position, int end) {
    const mv_node *nodes = mv_position_nodes(position);
    int first = mv_step_of_node(position, 0), step = end - 1;
    for (; step >= first; step--)
        if (nodes[step - first].taken + 1 < nodes[step - first].alternatives + nodes[step - first].has_backtrack)
            return step;
    while (step >= 0 && next_victim(position, step) < 0)
        step--;
    return step;
}

void mv_position_advance(mv_position *position, int step) {
    if (step > position->victim_count) {
        position->depth = step - position->victim_count;
        mv_position_nodes(position)[position->depth - 1].taken++;
        return;
    }
    mv_point_tally *here = mv_position_tallies(position, step);
    int rank = next_victim(position, step);
    position->victims[step] = (mv_victim){rank, here[rank].tried++};
    position->victim_count = step + 1;
    position->depth = 0;
    for (int other = 0; step + 1 < position->most_victims && other < position->ranks; other++)
        mv_position_tallies(position, step + 1)[other] = (mv_point_tally){0, here[other].tried};
}

void mv_position_start_over(mv_position *position) {
    position->victim_count = position->depth = 0;
    memset(position->tallies, 0, (size_t)position->most_victims * (size_t)position->ranks * sizeof(mv_point_tally));
}

int64_t mv_position_branch(const mv_position *position, int step) {
    if (step < position->victim_count)
        return (int64_t)(position->ranks - position->victims[step].rank) << 32 | position->victims[step].point;
    return step == position->victim_count ? 0 : mv_position_nodes(position)[step - position->victim_count - 1].taken;
}

int mv_position_shared_steps(const mv_position *a, const mv_position *b) {
    int step = 0;
    while (step < mv_position_steps(a) && step < mv_position_steps(b) &&
           mv_position_branch(a, step) == mv_position_branch(b, step))
        step++;
    return step;
}
