/* Runs the checker again on what a search has found. */
#ifndef MV_CONFIRMATION_H
#define MV_CONFIRMATION_H

#include "checker/coordinator/exploration.h"

/* Repeats each error in a fresh process, and follows each suspicion up, for as long as the seconds last. */
void mv_confirm_errors(const mv_subject *subject, mv_exploration *result, const mv_search_flags *flags, double seconds);
/* Finds out which of the other profiles reach each error, spending at most about so long on each. */
void mv_try_other_profiles(const mv_subject *subject, const mv_findings *findings, const mv_search_flags *flags,
                           double seconds);

#endif
