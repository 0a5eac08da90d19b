#include "cli/flags/options.h"

#include "cli/flags/parser.h"
#include "support/diagnostics.h"
#include "support/spelling.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIELD(name) offsetof(mv_options, name)
#define DESCRIBING (MV_RUN | MV_PREDICT | MV_PLATFORM)

static const mv_flag flags[] = {
    {"np n", "N", MV_FLAG_COUNT, MV_RUN | MV_CHECK, FIELD(ranks),
     "ranks (default: one for each host that is listed, or 1)", MV_MOST_RANKS},
    {"np n", "N,N..N", MV_FLAG_TEXT, MV_PREDICT, FIELD(rank_counts),
     "ranks; a range doubles (default: one for each host, or 8)", 0},
    {"ppn N", "N", MV_FLAG_COUNT, MV_RUN | MV_CHECK | MV_PREDICT, FIELD(ranks_a_host), "ranks on each host",
     MV_MOST_RANKS},
    {"sizes", "SIZE,SIZE..SIZE", MV_FLAG_TEXT, MV_PREDICT, FIELD(sizes),
     "bytes a rank; a range doubles (default: 8..16MiB)", 0},
    {"algorithm", "NAME|default|all", MV_FLAG_LIST, MV_PREDICT, FIELD(algorithms),
     "the algorithms to compare; default is the library's pick (default: all)", 0},
    {"inter", "A:B", MV_FLAG_TEXT, MV_PREDICT, FIELD(inter),
     "from a root among A ranks to B others, on an intercommunicator", 0},
    {"model", "flow|analytic", MV_FLAG_CHOICE, MV_PREDICT, FIELD(model),
     "simulate the flows, or estimate (default: flow)", 0},
    {"along", "sizes|ranks", MV_FLAG_CHOICE, MV_PREDICT, FIELD(along),
     "what lines and crossovers run along (default: sizes)", 0},
    {"measured", "FILE", MV_FLAG_INPUT, MV_PREDICT, FIELD(measured),
     "output of OSU or IMB to hold the prediction against", 0},
    {"csv", "FILE", MV_FLAG_REPORT, MV_PREDICT, FIELD(csv), "write the rows as CSV too", 0},
    {"plot", "FILE", MV_FLAG_REPORT, MV_PREDICT, FIELD(plot), "draw them as SVG too", 0},
    {"platform", "FILE", MV_FLAG_INPUT, MV_RUN | MV_CHECK | MV_PREDICT, FIELD(platform),
     "SimGrid platform, or a ready one's name (default: a cluster with a host for each rank)", 0},
    {"nodes", "N", MV_FLAG_COUNT, DESCRIBING, FIELD(nodes), "describe a cluster of so many nodes", MV_MOST_HOSTS},
    {"cores", "N", MV_FLAG_COUNT, DESCRIBING, FIELD(cores), "of each node, and the default for -ppn (default: 1)",
     1 << 16},
    {"sockets", "N", MV_FLAG_COUNT, DESCRIBING, FIELD(sockets), "of each node", 1 << 16},
    {"cores-per-cache", "N", MV_FLAG_COUNT, DESCRIBING, FIELD(cores_per_cache), "that share a last-level cache",
     1 << 16},
    {"memory-bandwidth", "RATE", MV_FLAG_TEXT, DESCRIBING, FIELD(memory_bandwidth), "of a whole node", 0},
    {"hwloc", "FILE", MV_FLAG_INPUT, DESCRIBING, FIELD(hwloc), "take cores, sockets and caches from the XML of lstopo",
     0},
    {"network", "NAME", MV_FLAG_TEXT, DESCRIBING, FIELD(network),
     "such as infiniband-hdr, slingshot, roce-100g or ethernet-10g", 0},
    {"nodes-per-switch", "N", MV_FLAG_COUNT, DESCRIBING, FIELD(nodes_per_switch),
     "in a tree of two levels (default: one switch for all)", MV_MOST_HOSTS},
    {"topology", "FILE", MV_FLAG_INPUT, DESCRIBING, FIELD(topology),
     "take nodes and switches from Slurm's topology.conf", 0},
    {"oversubscription", "RATIO", MV_FLAG_TEXT, DESCRIBING, FIELD(oversubscription),
     "of the links above a switch, like 2:1 (default: 1:1)", 0},
    {"hostfile machinefile", "FILE", MV_FLAG_INPUT, MV_RUN | MV_CHECK | MV_PREDICT, FIELD(hostfile),
     "hosts to put the ranks on, in turn", 0},
    {"usize", "N", MV_FLAG_COUNT, MV_RUN | MV_CHECK, FIELD(universe),
     "MPI_UNIVERSE_SIZE, for a program that spawns (default: the slots, or 4 more than the ranks)", MV_MOST_RANKS},
    {"profile", "standard|mpich|openmpi", MV_FLAG_CHOICE, MV_RUN | MV_CHECK | MV_PREDICT, FIELD(profile),
     "the library to behave like", 0},
    {"selector", "mpich|openmpi-4.0|openmpi-4.1|openmpi-5", MV_FLAG_CHOICE, MV_RUN | MV_PREDICT, FIELD(selector),
     "whose rules pick the algorithms (default: the profile's)", 0},
    {"json", "FILE", MV_FLAG_REPORT, MV_RUN | MV_CHECK | MV_REPLAY | MV_PREDICT, FIELD(json),
     "write the report as JSON too", 0},
    {"junit", "FILE", MV_FLAG_REPORT, MV_CHECK, FIELD(junit),
     "write it as JUnit XML too; FOLDER/ gets a file for each check", 0},
    {"sarif", "FILE", MV_FLAG_REPORT, MV_CHECK, FIELD(sarif),
     "write it as SARIF too; FOLDER/ gets a file for each check", 0},
    {"label", "TEXT", MV_FLAG_TEXT, MV_CHECK, FIELD(label), "keep this check's files apart from those of one like it",
     0},
    {"wdir", "FOLDER", MV_FLAG_PATH, MV_RUN | MV_CHECK, FIELD(directory), "the program's working directory", 0},
    {"env", "NAME=VALUE", MV_FLAG_LIST, MV_RUN | MV_CHECK, FIELD(variables),
     "an environment variable for the next program only", 0},
    {"no-certificate", NULL, MV_FLAG_SWITCH, MV_CHECK, FIELD(no_certificate),
     "search whole executions only, and no rank alone", 0},
    {"keep-going", NULL, MV_FLAG_SWITCH, MV_CHECK, FIELD(keep_going), "go on after the first error", 0},
    {"suppressions", "FILE", MV_FLAG_INPUT, MV_CHECK | MV_REPLAY, FIELD(suppressions), "known findings to set aside",
     0},
    {"outcomes", NULL, MV_FLAG_SWITCH, MV_CHECK, FIELD(outcomes), "tell whether the output depends on the schedule", 0},
    {"buffering", "any|zero|infinite", MV_FLAG_CHOICE, MV_CHECK, FIELD(buffering),
     "which sends and collectives may wait (default: any)", 0},
    {"fail-transfers", "N", MV_FLAG_NUMBER, MV_CHECK, FIELD(failed_transfers),
     "let up to N messages fail, at every place", 1 << 30},
    {"fail-ranks", "N", MV_FLAG_NUMBER, MV_CHECK, FIELD(failed_ranks),
     "let up to N ranks die, at every call that communicates", MV_MOST_RANKS},
    {"timeout", "SECONDS", MV_FLAG_SECONDS, MV_CHECK, FIELD(timeout), "stop searching after this long (default: 60)",
     0},
    {"max-executions", "N", MV_FLAG_COUNT, MV_CHECK, FIELD(most_executions), "stop searching after so many", 1L << 53},
    {"deviations", "N", MV_FLAG_NUMBER, MV_CHECK, FIELD(deviations),
     "search only the executions that leave the default schedule up to N times", 1 << 30},
    {"j jobs", "N", MV_FLAG_COUNT, MV_CHECK, FIELD(workers), "search on so many cores (default: 1)", 1024},
    {"distributed", NULL, MV_FLAG_SWITCH, MV_CHECK, FIELD(distributed),
     "search on all ranks of the mpiexec or srun that starts this", 0},
    {"checkpoint", "FILE", MV_FLAG_PATH, MV_CHECK, FIELD(checkpoint),
     "where a search that cannot finish is saved (default: beside the schedules)", 0},
    {"resume", "FILE", MV_FLAG_INPUT, MV_CHECK, FIELD(resume),
     "go on from a checkpoint, with a new budget; no PROGRAM is needed", 0},
    {"seed", "N", MV_FLAG_NUMBER, MV_CHECK, FIELD(seed), "for the random schedules of a search that cannot finish",
     1L << 53},
    {"schedules", "FOLDER", MV_FLAG_PATH, MV_CHECK, FIELD(schedules),
     "where to write each error's schedule (default: here)", 0},
    {"stack-size", "KIB", MV_FLAG_COUNT, MV_CHECK, FIELD(stack_kib), "of each rank (default: ulimit -s)", 1 << 30},
    {"timeout", "SECONDS", MV_FLAG_SECONDS, MV_RUN, FIELD(timeout), "stop after this much real time (default: never)",
     0},
    {"max-memory", "SIZE", MV_FLAG_TEXT, MV_RUN | MV_CHECK | MV_REPLAY | MV_PREDICT, FIELD(most_memory),
     "stop at so much (default: half the machine's, and less for messages)", 0},
    {"max-output", "SIZE", MV_FLAG_TEXT, MV_RUN | MV_CHECK | MV_REPLAY, FIELD(most_output),
     "stop when an execution has printed so much (default: 2GiB)", 0},
    {"program", "FILE", MV_FLAG_INPUT, MV_REPLAY, FIELD(program), "the program, if it is not where it was", 0},
    {"cfg", "KEY:VALUE", MV_FLAG_LIST, MV_RUN | MV_PREDICT, FIELD(configuration), "an option of SimGrid or SMPI", 0},
    {"log", "SETTING", MV_FLAG_LIST, MV_RUN, FIELD(logging), "a log setting of SimGrid", 0},
    {"bandwidth", "RATE", MV_FLAG_TEXT, DESCRIBING, FIELD(bandwidth),
     "of a host's link, without -platform (default: 10Gbps)", 0},
    {"latency", "TIME", MV_FLAG_TEXT, DESCRIBING, FIELD(latency), "of that link (default: 2us)", 0},
    {"progress", "async|on-call", MV_FLAG_CHOICE, MV_RUN, FIELD(progress),
     "whether transfers advance while a rank is outside MPI", 0},
    {"calibration", "FILE", MV_FLAG_INPUT, MV_RUN | MV_PREDICT, FIELD(calibration),
     "costs that `mpiverse calibrate` has fitted", 0},
    {"algorithm", "COLLECTIVE=NAME", MV_FLAG_LIST, MV_RUN, FIELD(algorithms), "force the algorithm of a collective", 0},
    {"summary", NULL, MV_FLAG_SWITCH, MV_RUN, FIELD(summary), "print the time of each call site", 0},
    {"timeline", "FILE", MV_FLAG_PATH, MV_RUN, FIELD(timeline), "write a trace that Perfetto opens", 0},
    {"trace", NULL, MV_FLAG_SWITCH, MV_RUN, FIELD(trace), "write a Paje trace", 0},
    {"trace-file", "FILE", MV_FLAG_PATH, MV_RUN, FIELD(trace_file), "where to write it", 0},
    {"map", NULL, MV_FLAG_SWITCH, MV_RUN, FIELD(map), "print each rank's host", 0},
    {"quiet", NULL, MV_FLAG_SWITCH, MV_RUN, FIELD(quiet), "print nothing but findings and warnings", 0},
    {"wrapper", "COMMAND", MV_FLAG_TEXT, MV_RUN, FIELD(wrapper), "run the program under a command, such as valgrind",
     0},
    {"gdb", NULL, MV_FLAG_SWITCH, MV_RUN | MV_REPLAY, FIELD(gdb), "run the program under gdb", 0},
    {"lldb", NULL, MV_FLAG_SWITCH, MV_RUN, FIELD(lldb), NULL, 0},
    {"vgdb", NULL, MV_FLAG_SWITCH, MV_RUN, FIELD(vgdb), NULL, 0},
    {"mpicc", "COMMAND", MV_FLAG_TEXT, MV_CALIBRATE, FIELD(mpicc), "the real MPI's compiler (default: mpicc)", 0},
    {"mpiexec", "COMMAND", MV_FLAG_TEXT, MV_CALIBRATE, FIELD(mpiexec),
     "starts two ranks of the program that is appended (default: mpiexec -n 2)", 0},
    {"output o", "FILE", MV_FLAG_PATH, MV_CALIBRATE, FIELD(output), "the calibration (default: calibration.json)", 0},
    {"bandwidth", "RATE", MV_FLAG_TEXT, MV_CALIBRATE, FIELD(bandwidth),
     "of a measured host's link by its data sheet, to carry the efficiency to other rates", 0},
    {"latency", "TIME", MV_FLAG_TEXT, MV_CALIBRATE, FIELD(latency), "of that link, likewise", 0},
    {"timeout", "SECONDS", MV_FLAG_SECONDS, MV_CALIBRATE, FIELD(timeout),
     "give up on the benchmark after this long (default: 120)", 0},
    {"save-measurements", "FILE", MV_FLAG_PATH, MV_CALIBRATE, FIELD(saved_measurements), "keep the benchmark's output",
     0},
    {"write-benchmark", "FILE", MV_FLAG_PATH, MV_CALIBRATE, FIELD(benchmark),
     "only write the benchmark's source, to run it elsewhere", 0},
    {"measurements", "FILE", MV_FLAG_INPUT, MV_CALIBRATE, FIELD(measurements), "only fit this output of the benchmark",
     0},
    {"import", "FILE", MV_FLAG_LIST, MV_CALIBRATE, FIELD(imports[MV_LEVELS]),
     "only fit output of OSU or IMB; several files may follow, named like same_socket.txt", 0},
    {"same-cache", "FILE", MV_FLAG_LIST, MV_CALIBRATE, FIELD(imports[MV_SAME_CACHE]),
     "likewise under any name, for two ranks that share a cache", 0},
    {"same-socket", "FILE", MV_FLAG_LIST, MV_CALIBRATE, FIELD(imports[MV_SAME_SOCKET]), "for two on one socket", 0},
    {"other-socket", "FILE", MV_FLAG_LIST, MV_CALIBRATE, FIELD(imports[MV_OTHER_SOCKET]),
     "for two on different sockets of a node", 0},
    {"other-node", "FILE", MV_FLAG_LIST, MV_CALIBRATE, FIELD(imports[MV_OTHER_NODE]), "for two on different nodes", 0},
    {"keep-temps foreground", NULL, MV_FLAG_HARMLESS, MV_RUN, 0, NULL, 0},
    {"tmpdir", "FOLDER", MV_FLAG_HARMLESS, MV_RUN, 0, NULL, 0},
    {"no-privatize analyze trace-ti trace-grouped trace-resource", NULL, MV_FLAG_UNHONOURED, MV_RUN, 0, NULL, 0},
    {"trace-comment trace-comment-file", "TEXT", MV_FLAG_UNHONOURED, MV_RUN, 0, NULL, 0},
    {"replay", "FILE", MV_FLAG_CUSTOM, MV_RUN, 0, NULL, 0},
    {.names = "help h", .kind = MV_FLAG_HELP},
    {.names = "version v", .kind = MV_FLAG_VERSION},
    {0},
};

_Noreturn static void print_help(mv_command command, const char *usage) {
    printf("%s\n%s", usage, command == MV_SUPPORTS ? "" : "\nFlags take one dash or two, and `=` or a space:\n");
    for (const mv_flag *each = flags; each->names; each++) {
        if (!each->help || !mv_flag_is_of(each, command))
            continue;
        g_autoptr(GString) names = g_string_new(each->names);
        g_string_replace(names, " ", ", --", 0);
        g_string_append_printf(names, " %s", each->value ? each->value : "");
        printf("  --%-32s %s\n", names->str, each->help);
    }
    exit(MV_STATUS_FINE);
}

static mv_parser parser_for(mv_command command, char **words, mv_options *options) {
    *options = (mv_options){.deviations = -1,
                            .command = command,
                            .inputs = g_ptr_array_new(),
                            .reports = g_ptr_array_new(),
                            .configuration = g_ptr_array_new(),
                            .logging = g_ptr_array_new(),
                            .algorithms = g_ptr_array_new(),
                            .variables = g_ptr_array_new(),
                            .sections = g_array_new(FALSE, FALSE, sizeof(mv_job_section))};
    for (int level = 0; command == MV_CALIBRATE && level <= MV_LEVELS; level++)
        options->imports[level] = g_ptr_array_new();
    return (mv_parser){flags, command, options, options->inputs, options->reports, "", "", .words = words};
}

static void take_flags(mv_parser *self, mv_options *options) {
    while (mv_parser_is_at_flag(self)) {
        mv_taken_flag taken = mv_parser_take_flag(self);
        if (taken.flag && taken.flag->kind == MV_FLAG_CUSTOM) /* without its effect the run would be another one */
            mv_parser_object(self, "smpirun's %s is not supported", taken.spelling);
        bool takes_more = taken.flag && taken.flag->kind == MV_FLAG_LIST && options->command == MV_CALIBRATE;
        while (takes_more && *self->words && **self->words != '-' && !mv_parser_is_at_flag(self))
            g_ptr_array_add(*(GPtrArray **)((char *)options + taken.flag->field), *self->words++);
    }
    mv_parser_end_flags(self);
    options->operands = self->words;
}

static bool is_colon(const char *word) {
    return g_strcmp0(word, ":") == 0;
}

static void take_section_flags(mv_parser *self, mv_options *options) {
    mv_parser_start_section(self);
    options->ranks = 0;
    while (mv_parser_is_at_flag(self)) {
        const char *word = *self->words;
        const mv_flag *found = mv_parser_take_flag(self).flag;
        if (found && found->field != FIELD(ranks) && found->field != FIELD(variables))
            mv_parser_object(self, "%s holds for the whole job, so it goes before the first program", word);
    }
    mv_parser_end_flags(self);
}

/* The libraries of all sections are loaded at once, before any has its variables. */
static char **take_variables(mv_parser *self, mv_options *options) {
    g_ptr_array_add(options->variables, NULL);
    char **variables = (char **)g_ptr_array_steal(options->variables, NULL);
    for (char **each = variables; *each; each++)
        if (**each == '=' || !strchr(*each, '='))
            mv_parser_object(self, "--env takes NAME=VALUE, not '%s'", *each);
        else if (g_regex_match_simple("^LD_(LIBRARY_PATH|PRELOAD)=", *each, G_REGEX_RAW, 0))
            mv_parser_object(
                self, "%s cannot hold for one program only, since all ranks share one process; set it for the job",
                *each);
    return variables;
}

/* An argument that is to be a colon has a backslash before it. */
static void take_section(mv_parser *self, mv_options *options) {
    GPtrArray *arguments = g_ptr_array_new();
    for (; *self->words && !is_colon(*self->words); self->words++)
        g_ptr_array_add(arguments, *self->words + is_colon(*self->words + strspn(*self->words, "\\")));
    g_ptr_array_add(arguments, NULL);
    mv_job_section section = {options->ranks, (char **)g_ptr_array_free(arguments, FALSE),
                              take_variables(self, options), NULL, NULL};
    if (section.arguments[0])
        g_array_append_val(options->sections, section);
    else
        mv_parser_object(self, "a ':' must have a program on each side; write '\\:' to pass a colon as an argument");
}

static void take_sections(mv_parser *self, mv_options *options) {
    GArray *sections = options->sections;
    if (!*self->words || !(options->command & (MV_RUN | MV_CHECK)))
        return;
    take_section(self, options);
    while (is_colon(*self->words)) {
        self->words++;
        take_section_flags(self, options);
        take_section(self, options);
    }
    long total = 0;
    for (guint i = 0; i < sections->len; i++)
        total += mv_section_at(sections, i)->ranks = sections->len > 1 ? MAX(mv_section_at(sections, i)->ranks, 1) : 0;
    if (total > MV_MOST_RANKS)
        mv_parser_object(self, "the programs have %ld ranks in all, and at most %d can run", total, MV_MOST_RANKS);
    options->ranks = total ? total : options->ranks;
}

static mv_options parse(mv_command command, const char *name, const char *usage, char **words, bool warns) {
    mv_options options;
    mv_parser self = parser_for(command, words, &options);
    g_autofree char *quoted = g_strdup_printf("`mpiverse %s`", name);
    g_autofree char *hint = g_strdup_printf("`mpiverse %s --help` lists them", name);
    self.name = quoted;
    self.hint = hint;
    self.warns = warns;
    take_flags(&self, &options);
    take_sections(&self, &options);
    if (self.question && self.question->kind == MV_FLAG_HELP)
        print_help(command, usage);
    if (self.question) {
        puts("mpiverse " MV_VERSION);
        exit(MV_STATUS_FINE);
    }
    if (self.fault)
        mv_refuse("%s", self.fault);
    return options;
}

mv_options mv_options_glance(mv_command command, char **words) {
    mv_options options;
    mv_parser self = parser_for(command, words, &options);
    take_flags(&self, &options);
    take_sections(&self, &options);
    while (*self.words && !(command & (MV_RUN | MV_CHECK | MV_SUPPORTS))) { /* no words here are a program's */
        if (command == MV_REPLAY)
            g_ptr_array_add(options.inputs, *self.words);
        self.words++;
        take_flags(&self, &options);
    }
    g_free(self.fault);
    options.asks_about_mpiverse = self.question != NULL;
    return options;
}

char **mv_flags_without(mv_command command, char **words, const char *names) {
    mv_options options;
    mv_parser self = parser_for(command, words, &options);
    GPtrArray *kept = g_ptr_array_new();
    while (mv_parser_is_at_flag(&self)) {
        char **word = self.words;
        const mv_flag *found = mv_parser_take_flag(&self).flag;
        g_autofree char *name = found ? g_strndup(found->names, strcspn(found->names, " ")) : NULL;
        for (; word < self.words && !(name && mv_is_among(name, names)); word++)
            g_ptr_array_add(kept, g_strdup(*word));
    }
    g_ptr_array_add(kept, NULL);
    return (char **)g_ptr_array_free(kept, FALSE);
}

/* Paths in flags keep their meaning. The program is looked for in the new folder first, as mpiexec does. */
static void enter_directory(mv_options *options) {
    g_autofree char *start = g_get_current_dir();
    if (chdir(options->directory) != 0)
        mv_refuse("cannot enter the working directory %s: %s", options->directory, g_strerror(errno));
    for (const mv_flag *each = flags; each->names; each++) {
        const char **path = (const char **)((char *)options + each->field);
        if (mv_flag_is_path(each) && *path && **path && **path != '/')
            *path = g_build_filename(start, *path, NULL);
    }
    for (guint i = 0; i < options->sections->len; i++) {
        char **program = &mv_section_at(options->sections, i)->arguments[0];
        g_autofree char *from_start = g_canonicalize_filename(*program, start);
        if (access(*program, F_OK) != 0 && access(from_start, F_OK) == 0)
            *program = g_steal_pointer(&from_start);
    }
    g_autofree char *here = g_get_current_dir();
    g_setenv("PWD", here, TRUE);
}

mv_options mv_options_parse(mv_command command, const char *name, const char *usage, char **words) {
    mv_options options = parse(command, name, usage, words, true);
    if (options.directory)
        enter_directory(&options);
    return options;
}

mv_options mv_options_preview(mv_command command, const char *name, char **words) {
    g_autofree char *usage = g_strdup_printf("usage: mpiverse %s [FLAGS] PROGRAM [ARG...]", name);
    return parse(command, name, usage, words, false);
}
