/* mpiverse check */
#include "checker/coordinator/confirmation.h"
#include "checker/coordinator/coordinator.h"
#include "checker/coordinator/service.h"
#include "cli/commands.h"
#include "cli/flags/limit_options.h"
#include "cli/flags/placement_options.h"
#include "cli/flags/search_options.h"
#include "cli/flags/stale_reports.h"
#include "cli/simulation/simulation.h"
#include "cli/verdict/check_files.h"
#include "cli/verdict/final_files.h"
#include "cli/verdict/report_check.h"
#include "cli/verdict/resumption.h"
#include "cli/verdict/shared_reports.h"
#include "launch/fronts.h"
#include "launch/program.h"
#include "launch/suppressions.h"
#include "launch/symbols.h"
#include "support/diagnostics.h"
#include "support/files.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define USUAL_TIMEOUT 60.0
#define LEAST_FOR_A_PROFILE 2.0
#define SECONDS_PAST_TIMEOUT 0.5

/* Every execution needs the input anew, so it is read to its end first. A pipe that nobody writes to would hold the
 * check up for ever; so only a program that evidently reads stdin waits for it. */
static GBytes *take_input(const char *program) {
    static const char *const readers[] = {"stdin",    "scanf",     "__isoc99_scanf", "__isoc23_scanf",    "getchar",
                                          "_ZSt3cin", "_ZSt4wcin", "vscanf",         "_gfortran_st_read", NULL};
    static const char *const possible_readers[] = {"read", "__read_chk", "fdopen", NULL};
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    bool is_there = poll(&input, 1, 0) == 1;
    if (isatty(STDIN_FILENO) || input.revents & POLLNVAL ||
        !(mv_program_imports(program, readers) || (is_there && mv_is_front(program)) ||
          (is_there && mv_program_imports(program, possible_readers))))
        return NULL;
    if (!is_there && poll(&input, 1, 1000) == 0)
        mv_say("the program reads stdin, so waiting for its end; `</dev/null` says that there is none");
    return mv_read_stream("input", "stdin", stdin);
}

static mv_subject subject_of(const mv_options *options) {
    mv_subject subject = mv_subject_named(options, g_get_current_dir());
    mv_programs_find(subject.sections);
    subject.placement = mv_place(options);
    mv_require_usable_platform(options, &subject.placement);
    subject.input = take_input(mv_section_at(subject.sections, 0)->path);
    return subject;
}

/* Searches, and confirms what is found. *searched is the seconds of the former. */
static mv_exploration search(mv_resumption *resumption, mv_mpi_job *mpi, double *searched) {
    const mv_options *options = resumption->options;
    mv_search_flags flags = mv_search_flags_of(options);
    g_autoptr(GString) job = mv_job_for_search(resumption->subject, &flags);
    mv_job_add(job, "keeps-files", "1");
    mv_search_order order = {resumption->subject,
                             job,
                             mv_resumption_progress(resumption),
                             options->timeout,
                             options->most_executions,
                             (int)options->workers,
                             mpi,
                             isatty(STDERR_FILENO),
                             mv_resumption_save,
                             resumption};
    g_autoptr(GTimer) timer = g_timer_new();
    mv_exploration result = mv_coordinate(&order);
    *searched = g_timer_elapsed(timer, NULL);
    mv_inputs_protect(&order.progress->inputs);
    mv_confirm_errors(resumption->subject, &result, &flags, MAX(order.timeout - *searched, 0) + SECONDS_PAST_TIMEOUT);
    return result;
}

static void suggest_suppressions(const mv_findings *findings) {
    for (guint i = 0; i < findings->all->len; i++) {
        mv_shown_finding *finding = findings->all->pdata[i];
        finding->suppression = mv_suppression_line(finding);
    }
}

static int check(mv_options *options, mv_mpi_job *mpi) {
    mv_subject subject;
    mv_options given = *options;
    char **resumed = options->resume ? mv_resume(options, &subject) : NULL;
    if (!resumed)
        subject = subject_of(options);
    mv_check_name name = mv_check_name_of(&subject, options);
    mv_withdraw_named_reports();
    mv_withdraw_shared_reports(options, &name);
    if (resumed)
        mv_require_resumable(&given, options, &subject);
    else if (options->suppressions)
        mv_suppressions_read(options->suppressions);
    mv_require_check_paths(options, &name);
    if (!subject.input && !freopen("/dev/null", "r", stdin))
        mv_refuse("cannot open /dev/null: %s", g_strerror(errno));
    mv_resumption resumption = mv_resumption_new(options, &subject, resumed, name.tag);
    if (mpi)
        mv_resumption_take_digests(&resumption);

    g_autoptr(GTimer) timer = g_timer_new();
    double searched;
    mv_exploration result = search(&resumption, mpi, &searched);
    result.transfers.most = options->failed_transfers;
    result.ranks.most = options->failed_ranks;
    result.checkpoint = mv_resumption_path(&resumption, result.can_go_on);
    mv_findings_merge(&result.findings);
    double left = MIN(options->timeout / 2, options->timeout + SECONDS_PAST_TIMEOUT - g_timer_elapsed(timer, NULL));
    mv_search_flags flags = mv_search_flags_of(options);
    mv_try_other_profiles(
        &subject, &result.findings, &flags,
        g_strcmp0(result.stopped_by, "interrupt") == 0 ? 0 : MIN(LEAST_FOR_A_PROFILE + 2 * searched, left / 2));
    if (mv_verdict_of(&result) == MV_STATUS_FINDING)
        mv_resumption_take_digests(&resumption);
    if (mv_verdict_of(&result) == MV_STATUS_FINE)
        mv_leave_files(&subject, &result, resumed || mpi);
    mv_write_check_schedules(options, &subject, &name, &result.findings);
    suggest_suppressions(&result.findings);
    mv_print_findings(stdout, &result);
    mv_print_coverage(stdout, &result.coverage);
    if (options->outcomes)
        mv_print_outcomes(stdout, &result);
    mv_print_verdict(stdout, &result, name.ranks);
    if (fflush(stdout) != 0)
        mv_refuse("cannot write the report: %s", g_strerror(errno));
    mv_write_check_reports(options, &subject, &name, &result, g_timer_elapsed(timer, NULL));
    if (!result.can_go_on) /* only now, so that nothing is lost if the reports cannot be written */
        mv_resumption_discard(&resumption);
    return mv_verdict_of(&result);
}

int mv_command_check(char **words) {
    mv_options options =
        mv_options_parse(MV_CHECK, "check",
                         "usage: mpiverse check [FLAGS] PROGRAM [ARG...] [: -np N PROGRAM [ARG...]]...\n"
                         "       mpiverse check --resume FILE [FLAGS]\n\n"
                         "Runs an MPI program in every way that MPI allows, and reports what goes wrong.",
                         words);
    if (!options.operands[0] && !options.resume)
        mv_refuse("no program to check; usage: mpiverse check [FLAGS] PROGRAM [ARG...]");
    options.timeout = options.timeout ? options.timeout : USUAL_TIMEOUT;
    mv_take_limits(&options);
    options.workers = MAX(options.workers, 1);
    mv_mpi_job *mpi = options.distributed ? mv_mpi_job_join() : NULL;
    if (!mpi || mpi->rank == 0)
        return check(&options, mpi);
    mv_keep_named_reports();
    mv_keep_shared_reports();
    if (!freopen("/dev/null", "r", stdin))
        mv_refuse("cannot open /dev/null: %s", g_strerror(errno));
    mv_serve(mpi, (int)options.workers);
    return MV_STATUS_FINE;
}
