/* mpiverse replay */
#include "cli/commands.h"
#include "cli/flags/limit_options.h"
#include "cli/flags/stale_reports.h"
#include "cli/verdict/report_check.h"
#include "launch/fronts.h"
#include "launch/program.h"
#include "launch/suppressions.h"
#include "support/diagnostics.h"
#include "support/writing.h"

#include <string.h>
#include <unistd.h>

/* A schedule may come from another machine, such as one in CI; then the name that was typed there is tried here. Of
 * several programs --program names the first, and the others are looked for beside it. */
static char *find_program(const mv_job_section *section, const char *first, const char *chosen) {
    g_autofree char *folder = chosen ? g_path_get_dirname(chosen) : NULL, *name = g_path_get_basename(section->path);
    g_autofree char *beside = chosen ? g_build_filename(folder, name, NULL) : NULL;
    g_autofree char *first_name = g_path_get_basename(first);
    if (chosen && strcmp(section->path, first) == 0)
        return mv_program_find(chosen);
    const char *places[] = {strcmp(name, first_name) != 0 ? beside : NULL, section->path, section->arguments[0]};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (places[i] && access(places[i], F_OK) == 0)
            return mv_program_find(places[i]);
    mv_refuse("the schedule is for %s, which is not here; %s", section->path,
              chosen ? "put it beside the first program" : "--program says where it is");
}

static void find_programs(GArray *sections, const char *chosen) {
    const char *first = mv_section_at(sections, 0)->path;
    for (guint i = 0; i < sections->len; i++) {
        mv_job_section *section = mv_section_at(sections, i);
        section->path = find_program(section, first, chosen);
        g_autofree char *digest = mv_digest_of(section->path);
        if (strcmp(digest, section->digest) != 0)
            mv_warn("%s has changed since the schedule was recorded", section->path);
    }
}

static void print_conclusion(const mv_exploration *result, const mv_schedule *schedule) {
    bool recurred = false;
    for (guint i = 0; i < result->findings.all->len; i++)
        recurred |= strcmp(((const mv_shown_finding *)result->findings.all->pdata[i])->kind, schedule->kind) == 0;
    if (result->schedule_given_up)
        mv_warn("the program has left the schedule; from there on each choice took its first alternative");
    if (!recurred)
        mv_say("the %s finding did not recur. That is one execution; `mpiverse check` tries them all", schedule->kind);
}

int mv_command_replay(char **words) {
    mv_options options =
        mv_options_parse(MV_REPLAY, "replay",
                         "usage: mpiverse replay [FLAGS] SCHEDULE\n\n"
                         "Repeats an execution that `mpiverse check` has recorded, with the program's output.",
                         words);
    if (!options.operands[0] || options.operands[1])
        mv_refuse("replay takes one schedule, after any flags; usage: mpiverse replay [FLAGS] SCHEDULE");
    mv_take_limits(&options);
    mv_schedule schedule = mv_schedule_read(options.operands[0]);
    mv_subject *subject = &schedule.subject;
    if (!g_file_test(subject->directory, G_FILE_TEST_IS_DIR))
        subject->directory = NULL;
    mv_note_inputs_of(subject);
    mv_withdraw_named_reports();
    if (options.program && mv_has_front(mv_section_at(subject->sections, 0), subject->directory))
        mv_refuse("--program cannot change what %s starts", mv_section_at(subject->sections, 0)->arguments[0]);
    find_programs(subject->sections, options.program);
    if (options.suppressions)
        mv_suppressions_read(options.suppressions);
    if (options.json)
        mv_require_writable("report", options.json);

    GString *job = mv_job_for_replay(&schedule);
    mv_job_add(job, "shows-output", "1");
    if (options.gdb)
        mv_job_add(job, "debugged", "1");
    mv_exploration result = mv_explore_once(subject, job, options.gdb ? "gdb -q -ex run --args" : NULL);
    mv_findings_merge(&result.findings);
    for (guint i = 0; i < result.findings.all->len; i++) {
        mv_shown_finding *finding = result.findings.all->pdata[i];
        finding->schedule = finding->is_error ? options.operands[0] : NULL;
        finding->is_replayed = true;
    }
    mv_print_findings(stderr, &result);
    print_conclusion(&result, &schedule);
    if (options.json)
        mv_write_check_json(options.json, &result, false);
    return mv_verdict_of(&result);
}
