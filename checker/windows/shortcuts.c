#include "checker/windows/shortcuts.h"

#include "checker/explore/choices.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"

/* A few orders are searched faster than a shortcut is tried. */
enum { LEAST_CHOICES = 6 };

mv_shortcut mv_shortcuts[MV_SHORTCUTS];

#define EACH_SHORTCUT(each) for (mv_shortcut * (each) = mv_shortcuts; (each) < mv_shortcuts + MV_SHORTCUTS; (each)++)

void mv_shortcuts_begin(void) {
    EACH_SHORTCUT (each)
        *each = (mv_shortcut){0};
}

int mv_choose_attempt(int *branch) {
    mv_decision made = mv_choose((mv_choice){MV_CHOICE_INJECTION, 1, .signature = mv_run.shape});
    *branch = made.node == MV_NO_NODE ? 0 : made.branch;
    if (made.node != MV_NO_NODE)
        mv_search->at->nodes[made.node].replaces_branches = true;
    return made.node;
}

void mv_choose_shortcut(mv_shortcut *self) {
    if (self->is_chosen || mv_settings.failed_ranks || mv_settings.failed_transfers || mv_search->at->cancels ||
        mv_search->at->revokes)
        return;
    self->is_chosen = true;
    self->node = mv_choose_attempt(&self->branch);
    self->is_taken = self->branch == 1;
    self->is_open = self->node != MV_NO_NODE && self->branch < 2;
}

bool mv_leave_shortcuts(void) {
    EACH_SHORTCUT (each)
        each->has_failed |= each->is_taken;
    return mv_shortcut_has_failed();
}

bool mv_shortcut_has_failed(void) {
    EACH_SHORTCUT (each)
        if (each->is_taken && each->has_failed)
            return true;
    return false;
}

static int leave_first(bool tries_new_ones) {
    const mv_shortcut *first = NULL;
    EACH_SHORTCUT (each) {
        bool is_new = tries_new_ones && each->is_open && each->may_help && !each->has_failed;
        if ((each->is_taken ? each->has_failed : is_new) && (!first || each->node < first->node))
            first = each;
    }
    if (!first || mv_path_is_recalling())
        return -1;
    mv_add_backtrack_points(first->node, first->branch + 1);
    return first->node;
}

int mv_shortcut_node_to_leave(void) {
    return leave_first(false);
}

static bool has_many_orders_of_tokens(void) {
    int count = 0;
    for (int i = 0; i < mv_choices.on_path.count && count < LEAST_CHOICES; i++) {
        const mv_open_choice *choice = &mv_choices.on_path.items[i];
        const mv_node *node = &mv_search->at->nodes[choice->node];
        count += choice->receive && mv_op_is_for_token(choice->receive) && node->alternatives + node->backtracks > 1;
    }
    return count == LEAST_CHOICES;
}

void mv_shortcuts_end(void) {
    bool is_any_open = false;
    EACH_SHORTCUT (each)
        is_any_open |= each->is_open;
    int node = is_any_open ? leave_first(has_many_orders_of_tokens()) : -1;
    if (node < 0)
        return;
    mv_search->at->depth = node + 1;
    mv_search->first_changed = MV_MIN(mv_search->first_changed, node);
}
