/* An execution may end in a state that has been searched only with the backtrack points that its rest would add to
 * the choices so far. Such a point needs a message or a completion that does not follow the choice, and so does not
 * follow all that its rank has chosen up to that state. Those are the state's *prospects*. */
#ifndef MV_MERGING_PROSPECTS_H
#define MV_MERGING_PROSPECTS_H

#include "checker/merging/standstill.h"

/* At a standstill after the last of the path, while the operations since that are still in flight. */
void mv_note_prospects(const mv_standstills *path);
/* Once those that are over have been dropped. */
void mv_note_front(mv_standstill *now);
/* Adds the backtrack points that are known by now, or that these prospects promise. False if there may be more. */
bool mv_close_choices(const mv_standstill *now, const mv_prospects *ahead);
/* The execution ends here, with these prospects. */
void mv_pass_on_prospects(const mv_standstills *path, const mv_standstill *now, const mv_prospects *ahead);
/* Forgets the choices that can get no further backtrack point, whatever follows. */
void mv_drop_closed_choices(void);

#endif
