#include "cli/flags/search_options.h"

mv_subject mv_subject_named(const mv_options *options, char *directory) {
    return (mv_subject){.sections = options->sections,
                        .directory = directory,
                        .has_any_placement = !options->hostfile && !options->platform && !options->ranks_a_host,
                        .profile = options->profile ? options->profile : "standard",
                        .buffering = options->buffering ? options->buffering : "any",
                        .stack_kib = options->stack_kib};
}

mv_search_flags mv_search_flags_of(const mv_options *options) {
    return (mv_search_flags){.seed = options->seed,
                             .failed_transfers = options->failed_transfers,
                             .failed_ranks = options->failed_ranks,
                             .most_executions = options->most_executions,
                             .keep_going = options->keep_going,
                             .no_certificate = options->no_certificate,
                             .outcomes = options->outcomes};
}
