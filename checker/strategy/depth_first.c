#include "checker/strategy/depth_first.h"

#include "base/alloc.h"

static mv_position *path;

static struct progress {
    int next, first_new; /* nodes */
    bool diverged, recalls, has_left_path;
} current;

void mv_path_use(mv_position *position) {
    path = position;
}

mv_position *mv_path_position(void) {
    return path;
}

static void begin(uint64_t seed) {
    (void)seed;
    current = (struct progress){.first_new = path->depth};
}

void mv_path_go_on(void) {
    current.first_new = path->depth;
}

int mv_path_next_node(void) {
    return current.next;
}

void mv_path_recall(int node) {
    current = (struct progress){.first_new = node, .recalls = true};
}

bool mv_path_is_recalling(void) {
    return current.recalls;
}

bool mv_path_is_first_at(int node) {
    return node >= current.first_new;
}

/* All but a race get their further ways as backtrack points, once an execution has shown that they matter. */
static int first_branches(const mv_choice *choice) {
    return choice->kind == MV_CHOICE_RACE ? choice->alternatives : choice->kind == MV_CHOICE_RETRY ? 2 : 1;
}

static mv_decision choose(const mv_choice *choice) {
    bool may_sleep =
        choice->kind == MV_CHOICE_RACE || choice->kind == MV_CHOICE_POLL || choice->kind == MV_CHOICE_LATE_POLL;
    mv_node fresh = {(uint32_t)choice->signature, first_branches(choice),
                     .is_injection = choice->kind == MV_CHOICE_INJECTION || choice->kind == MV_CHOICE_LATE_POLL};
    if (choice->kind == MV_CHOICE_ORDER || current.diverged || current.has_left_path)
        return (mv_decision){0, MV_NO_NODE};
    if (current.next == MV_MOST_NODES)
        mv_die("an execution has more than %d choices", MV_MOST_NODES);
    mv_node *here = &path->nodes[current.next];
    if (current.next == path->depth)
        path->nodes[path->depth++] = fresh;
    current.diverged = here->signature != fresh.signature || here->alternatives != fresh.alternatives;
    if (current.diverged)
        return (mv_decision){0, MV_NO_NODE};
    int node = current.next++;
    if (current.recalls && mv_path_is_first_at(node)) {
        current.has_left_path = here->taken > 0 || current.next == path->depth;
        return (mv_decision){0, node};
    }
    return (mv_decision){may_sleep && here->taken == here->alternatives ? MV_BACKTRACK : here->taken, node};
}

const mv_strategy mv_depth_first_strategy = {.begin = begin, .choose = choose, .misses_first = true};
const mv_strategy mv_opening_strategy = {.begin = begin, .choose = choose};

void mv_add_backtrack_points(int node, int count) {
    if (node != MV_NO_NODE)
        path->nodes[node].backtracks = MV_MAX(path->nodes[node].backtracks, count);
}

bool mv_path_diverged(bool at_end) {
    return current.diverged || (at_end && current.next < path->depth);
}

/* The branches of a node are taken to be of one size; but the default of an injection holds all the injections below.
 */
double mv_path_fraction(void) {
    double done = 1;
    int below = 0;
    for (mv_node *node = path->nodes + path->depth; node-- > path->nodes;) {
        if (node->replaces_branches)
            continue;
        if (!node->is_injection || node->backtracks == 0) {
            done = (node->taken + done) / (node->alternatives + node->backtracks);
            continue;
        }
        if (node->taken == 0)
            node->injections_below = MV_MAX(node->injections_below, below);
        below = node->injections_below + node->backtracks;
        done = (node->taken ? node->injections_below + node->taken + done : (node->injections_below + 1) * done) /
               (below + 1);
    }
    return MV_MAX(done, 1e-200);
}
