/* Tells the launcher which calls have made the first execution's choices branch. That execution is the same however
 * the search is shared out, so the report is too. */
#ifndef MV_REPORT_MULTIPLIERS_H
#define MV_REPORT_MULTIPLIERS_H

/* Once its backtrack points are known. */
void mv_multipliers_send(void);

#endif
