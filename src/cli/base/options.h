/* The command line. Long options take one dash or two, and `=` or a space. */
#ifndef MV_OPTIONS_H
#define MV_OPTIONS_H

#include "cli/base/input_limits.h"

#include <glib.h>
#include <stdbool.h>

typedef enum mv_command {
    MV_RUN = 1,
    MV_CHECK = 2,
    MV_REPLAY = 4,
    MV_PREDICT = 8,
    MV_CALIBRATE = 16,
    MV_SUPPORTS = 32
} mv_command;

typedef struct mv_options {
    long ranks; /* 0 if not given */
    const char *platform, *hostfile, *bandwidth, *latency;
    const char *profile, *json, *wrapper;
    GPtrArray *configuration, *logging, *algorithms;
    const char *calibration, *timeline, *trace_file;
    const char *mpicc, *mpiexec, *output, *benchmark, *measurements, *saved_measurements;
    bool summary, trace;
    const char *rank_counts, *sizes, *inter, *model, *csv, *plot;
    bool map, quiet, gdb, lldb, vgdb;
    bool keep_going, outcomes;
    const char *buffering, *schedules, *program, *progress, *junit, *sarif, *label, *directory;
    const char *resume, *checkpoint;
    bool distributed;
    long workers;
    const char *most_memory, *most_output;
    double timeout;
    long most_executions, seed, stack_kib, failed_transfers, failed_ranks;
    char **operands; /* the program and its arguments */
} mv_options;

/* `words` follow the command's name. Prints the help and exits if they ask for it, and enters the folder of -wdir. */
mv_options mv_options_parse(mv_command command, const char *name, const char *usage, char **words);
/* For words that are to be passed on: refuses the same, but gives no warning and stays in this folder. */
mv_options mv_options_preview(mv_command command, const char *name, char **words);

#endif
