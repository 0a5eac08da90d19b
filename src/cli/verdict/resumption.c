#include "cli/verdict/resumption.h"

#include "cli/flags/limit_options.h"
#include "cli/flags/placement_options.h"
#include "launch/fronts.h"
#include "launch/program.h"
#include "launch/suppressions.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/text_file.h"

#include <string.h>
#include <unistd.h>

static void require_agreement(const mv_options *options, bool agrees, const char *what) {
    if (!agrees)
        mv_refuse("%s differs from the search in %s; --resume needs no more than that file", what, options->resume);
}

static bool has_same_hosts(const mv_options *options, const mv_placement *stored) {
    mv_options asked = *options;
    asked.ranks = stored->host_of->len;
    mv_placement placement = mv_place(&asked);
    for (guint rank = 0; rank < stored->host_of->len; rank++)
        if (strcmp(mv_host_of_rank(&placement, rank), mv_host_of_rank(stored, rank)) != 0)
            return false;
    return true;
}

static void require_same_section(const mv_options *options, const mv_job_section *given, const mv_job_section *stored) {
    g_autofree char *path = mv_program_of_section(given);
    require_agreement(options, mv_is_same_file(path, stored->path), "the program");
    require_agreement(options, g_strv_equal((const char **)given->arguments + 1, (const char **)stored->arguments + 1),
                      "an argument of the program");
    require_agreement(options, given->ranks == stored->ranks, "-np");
    require_agreement(options,
                      !given->variables[0] ||
                          g_strv_equal((const char **)given->variables, (const char **)stored->variables),
                      "--env");
}

/* So that a job script can repeat its first command, with --resume added. */
static void require_same_search(const mv_options *given, const mv_options *stored, const mv_subject *subject) {
    require_agreement(given, !given->ranks || given->ranks == subject->placement.host_of->len, "-np");
    require_agreement(given,
                      (!given->platform && !given->hostfile && !given->ranks_a_host) ||
                          has_same_hosts(given, &subject->placement),
                      given->ranks_a_host ? "-ppn"
                      : given->hostfile   ? "-hostfile"
                                          : "-platform");
    require_agreement(given, !given->profile || strcmp(given->profile, subject->profile) == 0, "--profile");
    require_agreement(given, !given->buffering || strcmp(given->buffering, subject->buffering) == 0, "--buffering");
    require_agreement(given, !given->stack_kib || given->stack_kib == subject->stack_kib, "--stack-size");
    require_agreement(given, !given->directory || mv_is_same_file(".", subject->directory), "--wdir");
    require_agreement(given, given->variables->len == 0, "--env");
    require_agreement(given, !given->outcomes || stored->outcomes, "--outcomes");
    require_agreement(given, !given->failed_transfers || given->failed_transfers == stored->failed_transfers,
                      "--fail-transfers");
    require_agreement(given, !given->failed_ranks || given->failed_ranks == stored->failed_ranks, "--fail-ranks");
    require_agreement(given, given->deviations < 0 || given->deviations == stored->deviations, "--deviations");
    require_agreement(given, !given->operands[0] || given->sections->len == subject->sections->len,
                      "the number of programs");
    for (guint i = 0; i < given->sections->len; i++)
        require_same_section(given, mv_section_at(given->sections, i), mv_section_at(subject->sections, i));
}

_Noreturn static void refuse_change(const char *path, const char *checkpoint) {
    mv_refuse("%s has changed since %s was written, so its search must start again", path, checkpoint);
}

static void require_same_program(const mv_job_section *section, const char *checkpoint) {
    if (access(section->path, F_OK) != 0)
        mv_refuse("%s is of a search of %s, which is not here", checkpoint, section->path);
    if (mv_is_front(section->path) && !g_str_has_suffix(section->path, ".py"))
        mv_refuse("cannot tell whether the program that %s starts has changed; pass that to it as an argument",
                  section->path);
    g_autofree char *found = mv_program_find(section->path), *digest = mv_digest_of(found);
    if (strcmp(digest, section->digest) != 0)
        refuse_change(section->path, checkpoint);
}

char **mv_resume(mv_options *options, mv_subject *subject) {
    char **lines = mv_read_long_lines("checkpoint", options->resume);
    mv_checkpoint stored = mv_checkpoint_parse(options->resume, lines);
    *subject = stored.subject;
    mv_note_inputs_of(subject);
    options->keep_going |= stored.keep_going;
    options->outcomes = stored.outcomes;
    options->failed_transfers = stored.failed_transfers;
    options->failed_ranks = stored.failed_ranks;
    options->deviations = stored.progress->most_deviations;
    options->seed = options->seed ? options->seed : stored.seed;
    options->label = options->label ? options->label : stored.label;
    options->schedules = options->schedules ? options->schedules : stored.schedules;
    options->most_memory = options->most_memory ? options->most_memory : stored.most_memory;
    options->most_output = options->most_output ? options->most_output : stored.most_output;
    if (stored.suppressions)
        mv_suppressions_take(options->resume, stored.suppressions);
    mv_take_limits(options);
    return lines;
}

/* What a search has set aside, it has not kept the schedules of. */
static void require_same_suppressions(const mv_options *given) {
    const char *stored = mv_suppressions_text();
    if (!given->suppressions)
        return;
    mv_suppressions_read(given->suppressions);
    require_agreement(given, strcmp(stored ? stored : "", mv_suppressions_text()) == 0, "--suppressions");
}

void mv_require_resumable(const mv_options *given, const mv_options *resumed, const mv_subject *subject) {
    for (guint i = 0; i < subject->sections->len; i++)
        require_same_program(mv_section_at(subject->sections, i), given->resume);
    if (!g_file_test(subject->directory, G_FILE_TEST_IS_DIR))
        mv_refuse("%s is of a search in the folder %s, which is not here", given->resume, subject->directory);
    require_same_search(given, resumed, subject);
    require_same_suppressions(given);
}

static bool is_file_or_nothing(const char *path) {
    return !g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

mv_resumption mv_resumption_new(const mv_options *options, mv_subject *subject, char **resumed, const char *name) {
    mv_resumption made = {options, subject, resumed, .programs = g_new(GMappedFile *, subject->sections->len)};
    g_autofree char *usual = g_strconcat(name, MV_CHECKPOINT_SUFFIX, NULL);
    g_autofree char *here = options->directory ? g_get_current_dir() : NULL;
    const char *folder = options->schedules ? options->schedules : here;
    if (options->checkpoint && !(options->resume && mv_is_same_file(options->checkpoint, options->resume))) {
        mv_slot_require_usable(options->checkpoint);
        made.slot.path = is_file_or_nothing(options->checkpoint) ? g_strdup(options->checkpoint) : NULL;
    } else if (options->resume && g_file_test(options->resume, G_FILE_TEST_IS_REGULAR)) {
        made.slot.path = g_strdup(options->resume);
        made.slot.is_resumed = true;
    } else {
        made.slot.path = folder ? g_build_filename(folder, usual, NULL) : g_steal_pointer(&usual);
        made.slot.is_default = true;
    }
    for (guint i = 0; i < subject->sections->len; i++) {
        made.programs[i] = g_mapped_file_new(mv_section_at(subject->sections, i)->path, FALSE, NULL);
        if (!made.programs[i])
            mv_refuse("cannot read the program %s", mv_section_at(subject->sections, i)->path);
    }
    return made;
}

mv_progress *mv_resumption_progress(const mv_resumption *self) {
    if (!self->resumed) {
        mv_progress *fresh = mv_progress_new();
        if (self->options->deviations >= 0)
            mv_progress_bound(fresh, (int)self->options->deviations);
        return fresh;
    }
    mv_progress *progress = mv_checkpoint_parse(self->options->resume, self->resumed).progress;
    const char *changed = mv_input_changed_since_checkpoint(&progress->inputs);
    if (changed)
        refuse_change(changed, self->options->resume);
    return progress;
}

static void warn_of_error(mv_resumption *self) {
    if (self->error && !self->has_warned)
        mv_warn("cannot write the checkpoint %s: %s", self->slot.path, g_strerror(self->error));
    self->has_warned |= self->error != 0;
}

void mv_resumption_take_digests(const mv_resumption *self) {
    for (guint i = 0; i < self->subject->sections->len; i++) {
        mv_job_section *section = mv_section_at(self->subject->sections, i);
        section->digest = section->digest ? section->digest : mv_digest_of_mapped(self->programs[i]);
    }
}

void mv_resumption_save(void *resumption, const mv_progress *progress) {
    mv_resumption *self = resumption;
    const mv_options *options = self->options;
    if (!self->slot.path)
        return;
    mv_resumption_take_digests(self);
    g_autofree char *schedules = options->schedules ? g_canonicalize_filename(options->schedules, NULL) : NULL;
    g_autoptr(GString) text = mv_checkpoint_text(
        &(mv_checkpoint){*self->subject, options->keep_going, options->outcomes, options->failed_transfers,
                         options->failed_ranks, options->seed, options->label, schedules, options->most_memory,
                         options->most_output, (mv_progress *)progress, mv_suppressions_text()});
    self->error = mv_slot_write(&self->slot, text, mv_secrecy_of(self->subject));
    if (options->checkpoint)
        warn_of_error(self);
}

const char *mv_resumption_path(mv_resumption *self, bool can_go_on) {
    if (can_go_on)
        warn_of_error(self);
    return can_go_on && self->slot.is_written ? self->slot.path : NULL;
}

void mv_resumption_discard(const mv_resumption *self) {
    if (self->slot.path)
        mv_slot_clear(&self->slot);
}
