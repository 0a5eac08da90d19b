#include "sim/calibrate/real_mpi.h"

#include "launch/supervision.h"
#include "sim/calibrate/measurements.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/signals.h"
#include "support/writing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOURCE_NAME "calibration_benchmark.c"
#define WHOLE_OUTPUT "(?s)" MV_MEASUREMENTS_HEAD ".*\\Wend\\r?\\n"

enum { USUAL_TIMEOUT = 120 };

static char *folder;

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

void mv_write_benchmark(const char *path) {
    g_autofree char *source = mv_installed_path(MV_LIB_FROM_BIN "/" SOURCE_NAME);
    g_autoptr(GBytes) text = mv_read_file("benchmark", source);
    mv_write_file("benchmark", path, g_bytes_get_data(text, NULL), g_bytes_get_size(text));
}

static void remove_folder(void) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
    rmdir(folder);
}

/* Other hosts are likelier to see the working directory than this host's /tmp. */
static void make_folder(void) {
    g_autofree char *here = g_get_current_dir();
    folder = g_build_filename(access(here, W_OK) == 0 ? here : g_get_tmp_dir(), "mpiverse-calibrate-XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        mv_refuse("cannot create %s for the benchmark: %s", folder, g_strerror(errno));
    atexit(remove_folder);
}

static GPtrArray *command_in(const char *flag, const char *text) {
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, &error))
        mv_refuse("%s takes a command, not '%s': %s", flag, text, error->message);
    g_autofree char *found = g_find_program_in_path(words[0]), *real = found ? realpath(found, NULL) : NULL;
    if (!real)
        mv_refuse("cannot find the program %s; name that of a real MPI with %s", words[0], flag);
    if (matches("/mpiverse(-cc|-c\\+\\+|-exec)?$", real))
        mv_refuse("%s is mpiverse's own, and a calibration needs a real MPI; name one with %s", words[0], flag);
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    for (char **word = words; *word; word++)
        g_ptr_array_add(command, g_strdup(*word));
    return command;
}

/* Only launchers that are known to take -n get it. */
static void ask_for_two_ranks(GPtrArray *launcher) {
    if (!matches("(^|/)(mpiexec|mpirun|orterun|prterun|srun|aprun)(\\.\\w+)?$", launcher->pdata[0]))
        return;
    for (guint i = 1; i < launcher->len; i++)
        if (matches("^(--?np?|-n\\d+|--ntasks)(=.*)?$", launcher->pdata[i]))
            return;
    g_ptr_array_insert(launcher, 1, g_strdup("-n"));
    g_ptr_array_insert(launcher, 2, g_strdup("2"));
}

/* `more` ends in NULL. */
static mv_supervised run(GPtrArray *command, const char *const *more, double seconds, const char *last_words) {
    for (; *more; more++)
        g_ptr_array_add(command, g_strdup(*more));
    g_ptr_array_add(command, NULL);
    mv_supervised result = mv_supervise((char **)command->pdata, seconds, last_words, remove_folder);
    if (result.interruption) {
        mv_die_of_any_interruption();
        exit(MV_STATUS_NO_VERDICT);
    }
    return result;
}

_Noreturn static void give_up(const char *lack, const GPtrArray *command, const mv_supervised *result, double seconds) {
    g_autofree char *line = g_strjoinv(" ", (char **)command->pdata);
    fputs(result->output->str, stderr);
    if (result->timed_out)
        mv_refuse("`%s` has %s in %g s; --timeout gives it longer", line, lack, seconds);
    if (WIFSIGNALED(result->wait_status))
        mv_refuse("`%s` has %s, and was killed by SIG%s", line, lack, sigabbrev_np(WTERMSIG(result->wait_status)));
    mv_refuse("`%s` has %s, and exited with %d", line, lack, WEXITSTATUS(result->wait_status));
}

GString *mv_run_benchmark(const char *mpicc, const char *mpiexec, double timeout) {
    g_autoptr(GPtrArray) compiler = command_in("--mpicc", mpicc ? mpicc : "mpicc");
    g_autoptr(GPtrArray) launcher = command_in("--mpiexec", mpiexec ? mpiexec : "mpiexec");
    double seconds = timeout > 0 ? timeout : USUAL_TIMEOUT;
    ask_for_two_ranks(launcher);
    make_folder();
    g_autofree char *source = g_build_filename(folder, SOURCE_NAME, NULL);
    g_autofree char *program = g_build_filename(folder, "benchmark", NULL);
    mv_write_benchmark(source);

    mv_supervised built = run(compiler, (const char *[]){"-O2", source, "-o", program, NULL}, seconds, NULL);
    if (built.timed_out || built.wait_status != 0 || access(program, F_OK) != 0)
        give_up("built no benchmark", compiler, &built, seconds);
    g_string_free(built.output, TRUE);

    mv_say("measuring, for about 20 s");
    mv_supervised ran = run(launcher, (const char *[]){program, NULL}, seconds, WHOLE_OUTPUT);
    if (!matches(WHOLE_OUTPUT, ran.output->str))
        give_up("printed no measurements", launcher, &ran, seconds);
    if (strstr(ran.output->str, "library mpiverse"))
        mv_refuse("the benchmark has run on mpiverse itself; name the launcher of a real MPI with --mpiexec");
    return ran.output;
}
