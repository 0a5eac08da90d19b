/* The flags of mpiverse's commands. */
#ifndef MV_OPTIONS_H
#define MV_OPTIONS_H

#include "launch/sections.h"
#include "support/input_limits.h"
#include "wire/levels.h"

#include <glib.h>
#include <stdbool.h>

typedef enum mv_command {
    MV_RUN = 1,
    MV_CHECK = 2,
    MV_REPLAY = 4,
    MV_PREDICT = 8,
    MV_CALIBRATE = 16,
    MV_SUPPORTS = 32,
    MV_PLATFORM = 64
} mv_command;

typedef struct mv_options {
    mv_command command;
    bool asks_about_mpiverse;    /* with --help or --version */
    GPtrArray *inputs, *reports; /* the paths in flags, as they were typed */
    /* Of several commands. What is not given is 0, NULL or an empty list. */
    long ranks; /* of all sections */
    long universe, ranks_a_host;
    const char *platform, *hostfile, *bandwidth, *latency, *calibration, *selector;
    GPtrArray *configuration, *algorithms, *variables;
    const char *profile, *json, *directory, *most_memory, *most_output;
    double timeout;
    bool gdb;
    /* a cluster that flags describe */
    long nodes, cores, sockets, cores_per_cache, nodes_per_switch;
    const char *memory_bandwidth, *network, *oversubscription, *topology, *hwloc;
    const char *described_platform; /* the path of its XML; `platform` is then its name for people */
    /* run */
    GPtrArray *logging;
    const char *progress, *wrapper, *timeline, *trace_file;
    bool summary, trace, map, quiet, lldb, vgdb;
    /* check */
    const char *buffering, *schedules, *junit, *sarif, *label, *resume, *checkpoint;
    long workers, most_executions, seed, stack_kib, failed_transfers, failed_ranks;
    long deviations; /* -1 unless it is given */
    bool keep_going, no_certificate, outcomes, distributed;
    const char *suppressions;
    /* replay */
    const char *program;
    /* predict */
    const char *rank_counts, *sizes, *inter, *model, *csv, *plot, *along, *measured;
    /* calibrate */
    const char *mpicc, *mpiexec, *output, *benchmark, *measurements, *saved_measurements;
    GPtrArray *imports[MV_LEVELS + 1]; /* for each pair; and last the files whose names say which */

    char **operands;  /* the words after the flags */
    GArray *sections; /* of mv_job_section: what the operands of run and check come to */
} mv_options;

/* `words` follow the command's name. Prints the help and exits if they ask for it, and enters the folder of -wdir. */
mv_options mv_options_parse(mv_command command, const char *name, const char *usage, char **words);
/* For words that are to be passed on: refuses the same, but gives no warning and stays in this folder. */
mv_options mv_options_preview(mv_command command, const char *name, char **words);
/* What can be made of the words, whatever is wrong with them. It prints nothing, and stays in this folder. */
mv_options mv_options_glance(mv_command command, char **words);
/* The flags that the words start with, but for those whose first name is in a list with spaces. */
char **mv_flags_without(mv_command command, char **words, const char *names);

#endif
