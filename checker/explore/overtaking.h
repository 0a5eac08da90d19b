/* The alternatives of a receive or a probe where messages may overtake; graph/matches.h has the rules. */
#ifndef MV_EXPLORE_OVERTAKING_H
#define MV_EXPLORE_OVERTAKING_H

#include "checker/graph/matches.h"
#include "checker/graph/prefix.h"

typedef MV_ARRAY(mv_op_record *) mv_offers;

/* Appends, oldest first, what the asker may take of a stream, from `first` on, unless it is asleep. Without a prefix,
 * that is now. */
void mv_list_unordered_offers(const mv_prefix *prefix, const mv_asker *who, const mv_sleep_set *sleep_set,
                              mv_op_record *first, mv_offers *offers);
/* Drops each message that would show nothing that an older one of the offers does not. */
void mv_drop_twins(mv_offers *offers);
/* Whether, in the execution without the receive's match, other receives could take all that it was offered. It would
 * then get a later message, or none. */
bool mv_could_be_passed_over(const mv_prefix *rest, const mv_op_record *receive);
/* Whether any match there has left the order. Only the matches before that say which receive a ready send was for. */
bool mv_has_overtaken(const mv_mailbox *mailbox);

#endif
