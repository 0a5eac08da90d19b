/* The flags and options that choose the algorithms of collectives. Of two choices in a job, the later wins. */
#ifndef MV_ALGORITHM_OPTIONS_H
#define MV_ALGORITHM_OPTIONS_H

#include "cli/base/setting.h"

#include <glib.h>
#include <stdbool.h>

/* Each choice is the COLLECTIVE=NAME of an --algorithm. */
void mv_job_force_algorithms(GString *job, const GPtrArray *choices);
/* False unless the key is smpi/coll-selector, or SMPI's key of a collective that has a choice of algorithms. */
bool mv_honour_algorithm_option(GString *job, const mv_setting *setting);

#endif
