/* mpiverse run */
#include "cli/commands.h"
#include "cli/findings/report_json.h"
#include "cli/findings/report_text.h"
#include "cli/flags/cluster_options.h"
#include "cli/flags/limit_options.h"
#include "cli/flags/placement_options.h"
#include "cli/simulation/simulation.h"
#include "cli/traces/summary.h"
#include "cli/traces/traces.h"
#include "launch/launch.h"
#include "launch/program.h"
#include "support/diagnostics.h"
#include "support/file_roles.h"
#include "support/json_output.h"
#include "support/signals.h"
#include "support/writing.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

typedef struct rank_result {
    double seconds, mpi_seconds;
    bool dead;
} rank_result;

typedef struct run {
    mv_findings findings;
    mv_placement *placement; /* which grows with each spawn */
    double seconds, cut_seconds;
    GArray *ranks; /* of rank_result */
    guint dead;
    GPtrArray *sites;
    mv_summary *summary; /* these two are NULL unless they are asked for */
    mv_traces *traces;
} run;

static double real_in(const mv_field *field) {
    double value;
    memcpy(&value, field->value, sizeof value);
    return value;
}

static rank_result *result_of(const run *result, guint rank) {
    return &g_array_index(result->ranks, rank_result, rank);
}

static void hear(void *context, const mv_field *field) {
    run *result = context;
    if ((result->traces && mv_traces_hear(result->traces, field)) ||
        (result->summary && mv_summary_hear(result->summary, field)) ||
        mv_sites_hear(result->sites, field, result->findings.module))
        return;
    if (mv_field_is(field, "simulated-seconds")) {
        result->seconds = real_in(field);
    } else if (mv_field_is(field, "rank-seconds")) {
        g_array_append_vals(result->ranks, &(rank_result){.seconds = real_in(field)}, 1);
    } else if (mv_field_is(field, "rank-mpi-seconds")) {
        result_of(result, result->ranks->len - 1)->mpi_seconds = real_in(field);
    } else if (mv_field_is(field, "rank-dead")) {
        result_of(result, result->ranks->len - 1)->dead = true;
        result->dead++;
    } else if (mv_field_is(field, "spawned-on")) {
        g_array_append_vals(result->placement->host_of, &(int){(int)mv_field_integer(field)}, 1);
    } else if (mv_field_is(field, "cut-seconds")) {
        result->cut_seconds = real_in(field);
    } else if (mv_field_is(field, "cut")) {
        mv_warn("at %.9g s %s", result->cut_seconds, field->value);
    } else {
        mv_findings_hear(&result->findings, field);
    }
}

static const char *wrapper_of(const mv_options *options) {
    return options->gdb    ? "gdb --args"
           : options->lldb ? "lldb --"
           : options->vgdb ? "valgrind --vgdb=yes --vgdb-error=0"
                           : options->wrapper;
}

static void write_json(const char *path, const run *result, const mv_placement *placement) {
    json_t *ranks = json_array();
    for (guint rank = 0; rank < MIN(result->ranks->len, placement->host_of->len); rank++) {
        const rank_result *each = result_of(result, rank);
        json_array_append_new(ranks, json_pack("{si so sf sf sb}", "rank", rank, "host",
                                               mv_json_text(mv_host_of_rank(placement, rank)), "seconds", each->seconds,
                                               "mpi_seconds", each->mpi_seconds, "dead", each->dead));
    }
    mv_write_json_report(path, json_pack("{si sf so so so*}", "format", 1, "simulated_seconds", result->seconds,
                                         "findings", mv_json_findings(&result->findings), "ranks", ranks, "summary",
                                         result->summary ? mv_json_summary(result->summary) : NULL));
}

/* One line for each stretch of ranks on one host. */
static void tell_deaths(const run *result, const mv_placement *placement) {
    for (guint first = 0, end = 1; first < result->ranks->len; first = end++) {
        const char *host = mv_host_of_rank(placement, first);
        if (!result_of(result, first)->dead)
            continue;
        while (end < result->ranks->len && result_of(result, end)->dead && mv_host_of_rank(placement, end) == host)
            end++;
        g_autofree char *who =
            end - first == 1 ? g_strdup_printf("rank %u", first) : g_strdup_printf("ranks %u-%u", first, end - 1);
        mv_warn("%s died at %.9g s, when the host %s went off", who, result_of(result, first)->seconds, host);
    }
}

static void say_how_it_ended(const run *result, guint ranks, int status) {
    g_autofree char *survivors = result->dead && !status ? g_strdup_printf("%u of ", ranks - result->dead) : NULL;
    mv_say("%s%u rank%s %s after %.9g s of simulated time", survivors ? survivors : "", ranks, ranks == 1 ? "" : "s",
           status ? "stopped" : "finished", result->seconds);
}

static int status_of(const mv_findings *findings) {
    for (guint i = 0; i < findings->all->len; i++) {
        const mv_shown_finding *finding = findings->all->pdata[i];
        if (finding->is_error && strcmp(finding->kind, "exit") == 0)
            return finding->exit_status & 0xff;
        if (finding->is_error || mv_finding_voids_verdict(finding))
            return finding->is_error ? MV_STATUS_FINDING : MV_STATUS_NO_VERDICT;
    }
    return MV_STATUS_FINE;
}

/* The process has gone without the engine's knowing. */
static void note_sudden_end(mv_findings *findings, int wait_status) {
    if (findings->all->len > 0 && mv_finding_voids_verdict(findings->all->pdata[findings->all->len - 1]))
        return;
    if (!WIFSIGNALED(wait_status)) {
        mv_findings_warn(findings, "unsupported", "the simulation has ended before the ranks did");
        return;
    }
    int number = WTERMSIG(wait_status);
    if (number == SIGINT || number == SIGKILL) {
        const char *message = number == SIGINT
                                  ? "the run had to stop before the ranks were done"
                                  : "the ranks were killed by SIGKILL from outside, perhaps for lack of memory";
        mv_findings_warn(findings, "unsupported", message);
        return;
    }
    g_autofree char *message =
        g_strdup_printf("the ranks were killed by SIG%s (%s)", sigabbrev_np(number), g_strsignal(number));
    mv_findings_add(findings, "crash", message);
}

int mv_command_run(char **words) {
    mv_options options =
        mv_options_parse(MV_RUN, "run",
                         "usage: mpiverse run [FLAGS] PROGRAM [ARG...] [: -np N PROGRAM [ARG...]]...\n\n"
                         "Runs an MPI program once, in simulated time, on a simulated platform.",
                         words);
    if (!options.operands[0])
        mv_refuse("no program to run; usage: mpiverse run [FLAGS] PROGRAM [ARG...]");
    mv_take_limits(&options);
    mv_programs_find(options.sections);
    mv_take_cluster_flags(&options, options.ranks);
    mv_placement placement = mv_place(&options);
    g_autoptr(GString) job = mv_job_for_simulation(&options, &placement);
    mv_note_inputs_in_command("wrapper's file", options.wrapper);
    if (options.json)
        mv_require_writable("report", options.json);
    run result = {.findings = mv_findings_new(),
                  .placement = &placement,
                  .ranks = g_array_new(FALSE, FALSE, sizeof(rank_result)),
                  .sites = g_ptr_array_new()};
    result.summary = options.summary ? mv_summary_new(job, result.sites) : NULL;
    result.traces = mv_traces_new(&options, job, &placement, result.sites);
    for (guint rank = 0; options.map && rank < placement.host_of->len; rank++)
        fprintf(stderr, "[rank %u] -> %s\n", rank, mv_host_of_rank(&placement, rank));

    mv_die_of_any_interruption();
    mv_interrupt_after(options.timeout);
    mv_launch_result end =
        mv_launch(&(mv_launch_order){job, options.sections, wrapper_of(&options), hear, &result, .checks = false});
    if (result.traces)
        mv_traces_finish(result.traces, result.seconds, end.finished);
    if (result.summary && end.finished) {
        mv_summary_sort(result.summary);
        mv_print_summary(stderr, result.summary);
    }
    if (!end.finished)
        note_sudden_end(&result.findings, end.wait_status);
    tell_deaths(&result, &placement);
    if (result.dead == placement.host_of->len)
        mv_findings_add(&result.findings, "crash", "no rank survives: the platform turns all of their hosts off");
    mv_findings_merge(&result.findings);
    for (guint i = 0; i < result.findings.all->len; i++)
        mv_print_finding(stderr, result.findings.all->pdata[i]);
    int status = status_of(&result.findings);
    if (end.finished && !options.quiet)
        say_how_it_ended(&result, placement.host_of->len, status);
    if (options.json)
        write_json(options.json, &result, &placement);
    if (result.traces)
        mv_traces_require_written(result.traces);
    return status || !WIFEXITED(end.wait_status) ? status : WEXITSTATUS(end.wait_status);
}
