#include "cli/commands.h"
#include "cli/flags/stale_reports.h"
#include "cli/verdict/shared_reports.h"
#include "launch/fronts.h"
#include "support/diagnostics.h"
#include "support/signals.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    mv_command command;
    int (*run)(char **words);
    const char *summary;
} commands[] = {
    {"run", MV_RUN, mv_command_run, "one timed, repeatable execution on a simulated platform"},
    {"check", MV_CHECK, mv_command_check, "every execution that MPI allows"},
    {"replay", MV_REPLAY, mv_command_replay, "one execution that a check has recorded"},
    {"predict", MV_PREDICT, mv_command_predict, "the time of a collective on a platform, with no program to write"},
    {"calibrate", MV_CALIBRATE, mv_command_calibrate, "measure a real MPI, and fit the costs that --calibration takes"},
    {"platform", MV_PLATFORM, mv_command_platform,
     "print a platform from a few flags, or from files of Slurm and hwloc"},
    {"supports", MV_SUPPORTS, mv_command_supports, "the MPI calls that a program uses and that are not modelled"},
};

static void print_usage(FILE *out) {
    fputs("usage: mpiverse COMMAND [FLAGS] ...\n\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
    fputs("\n`mpiverse COMMAND --help` lists a command's flags. Build programs with mpiverse-cc, MPICH or Open MPI.\n",
          out);
}

int main(int argc, char **argv) {
    mv_guard_streams();
    mv_spare_descriptors_for_fronts();
    if (argc < 2) {
        print_usage(stderr);
        return MV_STATUS_BAD_INPUT;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(argv[1], commands[i].name) != 0)
            continue;
        mv_options named = mv_options_glance(commands[i].command, argv + 2);
        mv_take_named_files(&named);
        mv_withdraw_shared_reports_on_failure(&named);
        return commands[i].run(argv + 2);
    }
    const char *word = argv[1] + strspn(argv[1], "-");
    if (strcmp(word, "help") == 0 || strcmp(word, "h") == 0)
        print_usage(stdout);
    else if (strcmp(word, "version") == 0)
        puts("mpiverse " MV_VERSION);
    else
        mv_refuse("there is no command '%s'; `mpiverse --help` lists them", argv[1]);
    return MV_STATUS_FINE;
}
