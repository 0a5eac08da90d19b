#include "wire/position.h"

int mv_position_open_node(const mv_position *position, int end) {
    const mv_node *nodes = position->nodes;
    int node = end - 1;
    while (node >= 0 && nodes[node].taken + 1 >= nodes[node].alternatives + nodes[node].backtracks)
        node--;
    return node;
}

void mv_position_advance(mv_position *position, int node) {
    position->depth = node + 1;
    position->nodes[node].taken++;
}

int mv_position_shared_nodes(const mv_position *a, const mv_position *b) {
    int node = 0;
    while (node < a->depth && node < b->depth && a->nodes[node].taken == b->nodes[node].taken)
        node++;
    return node;
}
