#include "checker/strategy/deviations.h"

#include "checker/strategy/depth_first.h"

/* Past the last deviation, nodes are only recorded to learn whether anything is left out. */
static struct {
    int left;        /* deviations */
    int kept;        /* nodes, up to the latest of them */
    bool has_held;   /* without polls, the other branches have all that a hold can lead to */
    bool leaves_out; /* for certain */
} current;

static void begin(uint64_t seed) {
    mv_depth_first_strategy.begin(seed);
    current = (typeof(current)){.left = mv_path_position()->deviations};
}

static bool is_settled(void) {
    return current.left == 0 && (current.has_held || current.leaves_out);
}

static mv_decision choose(const mv_choice *choice) {
    if (current.left == 0 && !current.has_held)
        current.leaves_out |=
            choice->kind == MV_CHOICE_RETRY || (choice->kind == MV_CHOICE_RACE && choice->alternatives > 1);
    if (is_settled() || (current.left == 0 && choice->kind == MV_CHOICE_HOLD))
        return (mv_decision){0, MV_NO_NODE};
    mv_decision made = mv_depth_first_strategy.choose(choice);
    if (made.branch != 0) {
        current.left--;
        current.kept = made.node + 1;
        current.has_held |= choice->kind == MV_CHOICE_HOLD;
    }
    return made;
}

const mv_strategy mv_deviating_strategy = {.begin = begin, .choose = choose, .deviates = true};

bool mv_deviations_need_analysis(bool has_polled) {
    return !is_settled() && (current.left > 0 || !has_polled);
}

bool mv_deviations_end(bool has_polled) {
    mv_position *at = mv_path_position();
    if (current.left > 0)
        return has_polled;
    bool has_branches = !current.has_held && mv_position_open_node(at, at->depth) >= current.kept;
    at->depth = current.kept;
    return has_polled || current.leaves_out || has_branches;
}
