/* mpiverse calibrate */
#include "cli/commands.h"
#include "cli/flags/options.h"
#include "sim/calibrate/importing.h"
#include "sim/calibrate/pairs.h"
#include "sim/calibrate/real_mpi.h"
#include "sim/calibrate/report_fit.h"
#include "support/diagnostics.h"
#include "support/file_roles.h"
#include "support/files.h"
#include "support/text_file.h"
#include "support/units.h"
#include "support/writing.h"

#include <string.h>

static double nominal(const char *flag, mv_dimension dimension, const char *given) {
    double value = given ? mv_quantity_of(flag, dimension, given) : 0;
    if (given && value == 0)
        mv_refuse("%s must be more than 0, or left out", flag);
    return value;
}

/* How many files. */
static guint imports(const mv_options *options) {
    guint count = 0;
    for (int level = 0; level <= MV_LEVELS; level++)
        count += options->imports[level]->len;
    return count;
}

static void check_usage(const mv_options *options, const char *output) {
    bool measures = options->mpicc || options->mpiexec || options->saved_measurements;
    const char *measurements = options->measurements ? options->measurements : options->saved_measurements;
    if (options->operands[0])
        mv_refuse("`mpiverse calibrate` takes only flags, not '%s'; quote a command, as in --mpiexec 'srun -N 2'",
                  options->operands[0]);
    if (imports(options) && (measures || options->measurements || options->benchmark))
        mv_refuse("importing runs nothing, so it goes with none of --mpicc, --mpiexec, --save-measurements, "
                  "--measurements and --write-benchmark");
    if (options->benchmark && (measures || options->measurements || options->output))
        mv_refuse("--write-benchmark only writes the source, and goes with no flag for measuring or fitting");
    if (options->measurements && measures)
        mv_refuse("--measurements fits without measuring, so it goes with none of --mpicc, --mpiexec and "
                  "--save-measurements");
    if (measurements && (strcmp(measurements, output) == 0 || mv_is_same_file(measurements, output)))
        mv_refuse("the calibration would replace the measurements in %s; name another file with --output", output);
}

static mv_measurements measure(const mv_options *options) {
    const char *saved = options->saved_measurements;
    if (saved)
        mv_require_writable("measurements", saved);
    g_autoptr(GString) output = mv_run_benchmark(options->mpicc, options->mpiexec, options->timeout);
    if (saved)
        mv_write_file("measurements", saved, output->str, output->len);
    g_auto(GStrv) lines = g_strsplit(output->str, "\n", -1);
    return mv_measurements_parse(saved ? saved : "the benchmark's output", lines);
}

static mv_measurements read_measurements(const char *path) {
    g_auto(GStrv) lines = mv_read_log("measurements", path);
    return mv_measurements_parse(path, lines);
}

static void import(const mv_options *options, mv_calibration calibration, const char *output) {
    for (int level = 0; level <= MV_LEVELS; level++)
        for (guint i = 0; i < options->imports[level]->len; i++)
            mv_import_benchmark(&calibration, options->imports[level]->pdata[i], level, imports(options) == 1);
    mv_pairs_fit(&calibration);
    mv_require_writable("calibration", output);
    FILE *report = mv_is_same_file(output, "/dev/stdout") ? stderr : stdout;
    mv_calibration_write(output, &calibration, NULL);
    mv_print_pairs(report, &calibration);
    if (calibration.library)
        mv_say("the files name %s, so --profile openmpi will pick algorithms as that version does",
               calibration.library);
    mv_say("wrote %s, for --calibration", output);
}

int mv_command_calibrate(char **words) {
    mv_options options =
        mv_options_parse(MV_CALIBRATE, "calibrate",
                         "usage: mpiverse calibrate [FLAGS]\n\n"
                         "Measures a real MPI between two ranks, or imports what OSU or IMB has measured,\n"
                         "and writes a file for --calibration.",
                         words);
    const char *output = options.output ? options.output : "calibration.json";
    check_usage(&options, output);
    if (options.benchmark) {
        mv_require_writable("benchmark", options.benchmark);
        mv_write_benchmark(options.benchmark);
        return MV_STATUS_FINE;
    }
    double bandwidth = nominal("--bandwidth", MV_BANDWIDTH, options.bandwidth);
    double latency = nominal("--latency", MV_TIME, options.latency);
    if (imports(&options)) {
        import(&options, (mv_calibration){.nominal_bandwidth = bandwidth, .nominal_latency = latency}, output);
        return MV_STATUS_FINE;
    }
    mv_note_inputs_in_command("compiler's file", options.mpicc);
    mv_note_inputs_in_command("launcher's file", options.mpiexec);
    mv_require_writable("calibration", output);
    FILE *report = mv_is_same_file(output, "/dev/stdout") ? stderr : stdout;

    mv_measurements measurements = options.measurements ? read_measurements(options.measurements) : measure(&options);
    mv_calibration calibration = mv_fit(&measurements);
    calibration.nominal_bandwidth = bandwidth;
    calibration.nominal_latency = latency;
    mv_calibration_write(output, &calibration, mv_fit_quality_json(&calibration, &measurements));
    mv_print_fit(report, &calibration, &measurements);
    mv_say("wrote %s, for --calibration", output);
    return MV_STATUS_FINE;
}
