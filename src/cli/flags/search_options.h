/* What the flags of `check` say about the search. */
#ifndef MV_FLAGS_SEARCH_OPTIONS_H
#define MV_FLAGS_SEARCH_OPTIONS_H

#include "checker/coordinator/exploration.h"
#include "cli/flags/options.h"

/* As far as the command line tells: with no paths, digests, placement or input. */
mv_subject mv_subject_named(const mv_options *options, char *directory);
mv_search_flags mv_search_flags_of(const mv_options *options);

#endif
