/* Reductions that are right for most programs, and that notice when they are not.
 *
 * Each is a choice, where it could first apply. Branch 0 does without it, and is left after an execution that shows
 * it to be worth a try. Branch 1 takes it. That is left for branch 2, which does without it for good, as soon as it
 * fails; and at any new finding, whose schedule would lack the steps that it saves. */
#ifndef MV_WINDOWS_SHORTCUTS_H
#define MV_WINDOWS_SHORTCUTS_H

#include <stdbool.h>

typedef enum mv_shortcut_kind { MV_SKIPS_LOCKS, MV_PEEKS, MV_SHORTCUTS } mv_shortcut_kind;

typedef struct mv_shortcut {
    bool is_chosen;
    int node, branch;
    bool is_open; /* it is taken, or may come to be after this execution */
    bool is_taken, has_failed;
    bool may_help;
} mv_shortcut;

extern mv_shortcut mv_shortcuts[MV_SHORTCUTS];

void mv_shortcuts_begin(void);
/* Only the first call of an execution counts. */
void mv_choose_shortcut(mv_shortcut *self);
/* A choice between branches of which each is searched in the place of the one before. Returns its node. */
int mv_choose_attempt(int *branch);
/* Makes those fail that are taken. False if there is none. */
bool mv_leave_shortcuts(void);
/* Then nothing that the execution still does counts. */
bool mv_shortcut_has_failed(void);
/* The node whose branch is to be left now, with its next branch added; or -1. */
int mv_shortcut_node_to_leave(void);
/* After an execution and its backtrack points. If a branch is to be left, it drops the nodes below. */
void mv_shortcuts_end(void);

#endif
