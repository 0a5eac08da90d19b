/* The flags and options that choose the algorithms of collectives. Of two choices in a job, the later wins. */
#ifndef MV_ALGORITHM_OPTIONS_H
#define MV_ALGORITHM_OPTIONS_H

#include "cli/flags/cfg.h"

#include <glib.h>
#include <stdbool.h>

/* The names of those that have a choice of algorithms, with commas between them. */
char *mv_list_collectives(void);
/* Each choice is the COLLECTIVE=NAME of an --algorithm. */
void mv_job_force_algorithms(GString *job, const GPtrArray *choices);
/* False unless the key is smpi/coll-selector, or SMPI's key of a collective that has a choice of algorithms. */
bool mv_honour_algorithm_option(GString *job, const mv_cfg *setting);

#endif
