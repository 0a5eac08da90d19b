/* What a copy learns from the processes that it has started; see host/layer/child.h. */
#ifndef MV_CHILD_NOTES_H
#define MV_CHILD_NOTES_H

/* The running copy has waited for one, which has that status unless it is NULL. Their uses of files count as the copy's
 * own, here; and if one of them has refused something, the copy ends. */
void mv_read_notes_of_children(const int *status);
/* Only the latter. */
void mv_heed_refusal_of_children(void);

#endif
