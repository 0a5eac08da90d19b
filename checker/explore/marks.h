/* Spares executions the prefix that they share: the search leaves marks at some standstills on its path, and goes on
 * from the last one before the branch that it takes next. See host/rewind.h. */
#ifndef MV_EXPLORE_MARKS_H
#define MV_EXPLORE_MARKS_H

#include <stdbool.h>

/* The path has moved on to the next branch of that node. */
void mv_marks_note_branch(int node);
/* Between two executions: rewinds the process if that has just happened and there is a mark, and otherwise resets it.
 * False if it is of no further use. */
bool mv_return_for_execution(void);
/* It has been rewound, so the execution and its strategy have begun already. */
bool mv_is_at_mark(void);
/* Before the path is put to another use. */
void mv_marks_forget(void);

/* In an execution that starts at a mark. */
void mv_marks_go_on(void);
/* At a standstill. */
bool mv_mark_is_due(void);
void mv_leave_mark(void);

#endif
