#include "cli/flags/options.h"

#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/units.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum flag_kind {
    SWITCH,
    TEXT,
    PATH,
    INPUT,  /* a path to read */
    REPORT, /* a path for what tells how the command has ended */
    CHOICE, /* one of the words in `value` */
    COUNT,  /* from 1 to `most` */
    NUMBER, /* from 0 */
    SECONDS,
    LIST,       /* this kind and those below may be given again */
    HARMLESS,   /* a flag of smpirun that has nothing to do here */
    UNHONOURED, /* a flag of smpirun whose effect is missing */
    REFUSED,    /* a flag of smpirun without whose effect the run would be another one */
} flag_kind;

typedef struct flag {
    const char *names; /* separated by spaces */
    const char *value; /* what the help calls it; NULL if there is none */
    flag_kind kind;
    unsigned commands;
    size_t field;
    const char *help; /* NULL leaves it out */
    long most;
} flag;

#define FIELD(name) offsetof(mv_options, name)

static const flag flags[] = {
    {"np n", "N", COUNT, MV_RUN | MV_CHECK, FIELD(ranks), "ranks (default: one for each host that is listed, or 1)",
     MV_MOST_RANKS},
    {"np n", "N,N..N", TEXT, MV_PREDICT, FIELD(rank_counts),
     "ranks; a range doubles (default: one for each host, or 8)", 0},
    {"sizes", "SIZE,SIZE..SIZE", TEXT, MV_PREDICT, FIELD(sizes), "bytes a rank; a range doubles (default: 8..16MiB)",
     0},
    {"algorithm", "NAME|all", LIST, MV_PREDICT, FIELD(algorithms), "the algorithms to compare (default: all)", 0},
    {"inter", "A:B", TEXT, MV_PREDICT, FIELD(inter), "from a root among A ranks to B others, on an intercommunicator",
     0},
    {"model", "flow|analytic", CHOICE, MV_PREDICT, FIELD(model), "simulate the flows, or estimate (default: flow)", 0},
    {"csv", "FILE", REPORT, MV_PREDICT, FIELD(csv), "write the rows as CSV too", 0},
    {"plot", "FILE", REPORT, MV_PREDICT, FIELD(plot), "draw them as SVG too", 0},
    {"platform", "FILE", INPUT, MV_RUN | MV_CHECK | MV_PREDICT, FIELD(platform),
     "SimGrid platform (default: a cluster with a host for each rank)", 0},
    {"hostfile machinefile", "FILE", INPUT, MV_RUN | MV_CHECK | MV_PREDICT, FIELD(hostfile),
     "hosts to put the ranks on, in turn", 0},
    {"profile", "standard|mpich|openmpi", CHOICE, MV_RUN | MV_CHECK | MV_PREDICT, FIELD(profile),
     "the library to behave like", 0},
    {"json", "FILE", REPORT, MV_RUN | MV_CHECK | MV_REPLAY | MV_PREDICT, FIELD(json), "write the report as JSON too",
     0},
    {"junit", "FILE", REPORT, MV_CHECK, FIELD(junit), "write it as JUnit XML too; FOLDER/ gets a file for each check",
     0},
    {"sarif", "FILE", REPORT, MV_CHECK, FIELD(sarif), "write it as SARIF too; FOLDER/ gets a file for each check", 0},
    {"label", "TEXT", TEXT, MV_CHECK, FIELD(label), "keep this check's files apart from those of one like it", 0},
    {"wdir", "FOLDER", PATH, MV_RUN | MV_CHECK, FIELD(directory), "the program's working directory", 0},
    {"env", "NAME=VALUE", LIST, MV_RUN | MV_CHECK, FIELD(variables),
     "an environment variable for the next program only", 0},
    {"keep-going", NULL, SWITCH, MV_CHECK, FIELD(keep_going), "go on after the first error", 0},
    {"outcomes", NULL, SWITCH, MV_CHECK, FIELD(outcomes), "tell whether the output depends on the schedule", 0},
    {"buffering", "any|zero|infinite", CHOICE, MV_CHECK, FIELD(buffering),
     "which sends and collectives may wait (default: any)", 0},
    {"fail-transfers", "N", NUMBER, MV_CHECK, FIELD(failed_transfers), "let up to N messages fail, at every place",
     1 << 30},
    {"fail-ranks", "N", NUMBER, MV_CHECK, FIELD(failed_ranks), "let up to N ranks die, at every call that communicates",
     MV_MOST_RANKS},
    {"timeout", "SECONDS", SECONDS, MV_CHECK, FIELD(timeout), "stop searching after this long (default: 60)", 0},
    {"max-executions", "N", COUNT, MV_CHECK, FIELD(most_executions), "stop searching after so many", 1L << 53},
    {"j jobs", "N", COUNT, MV_CHECK, FIELD(workers), "search on so many cores (default: 1)", 1024},
    {"distributed", NULL, SWITCH, MV_CHECK, FIELD(distributed),
     "search on all ranks of the mpiexec or srun that starts this", 0},
    {"checkpoint", "FILE", PATH, MV_CHECK, FIELD(checkpoint),
     "where a search that cannot finish is saved (default: beside the schedules)", 0},
    {"resume", "FILE", INPUT, MV_CHECK, FIELD(resume),
     "go on from a checkpoint, with a new budget; no PROGRAM is needed", 0},
    {"seed", "N", NUMBER, MV_CHECK, FIELD(seed), "for the random schedules of a search that cannot finish", 1L << 53},
    {"schedules", "FOLDER", PATH, MV_CHECK, FIELD(schedules), "where to write each error's schedule (default: here)",
     0},
    {"stack-size", "KIB", COUNT, MV_CHECK, FIELD(stack_kib), "of each rank (default: ulimit -s)", 1 << 30},
    {"timeout", "SECONDS", SECONDS, MV_RUN, FIELD(timeout), "stop after this much real time (default: never)", 0},
    {"max-memory", "SIZE", TEXT, MV_RUN | MV_CHECK | MV_REPLAY, FIELD(most_memory),
     "stop at so much (default: half the machine's, and less for messages)", 0},
    {"max-output", "SIZE", TEXT, MV_RUN | MV_CHECK | MV_REPLAY, FIELD(most_output),
     "stop when an execution has printed so much (default: 2GiB)", 0},
    {"program", "FILE", INPUT, MV_REPLAY, FIELD(program), "the program, if it is not where it was", 0},
    {"cfg", "KEY:VALUE", LIST, MV_RUN | MV_PREDICT, FIELD(configuration), "an option of SimGrid or SMPI", 0},
    {"log", "SETTING", LIST, MV_RUN, FIELD(logging), "a log setting of SimGrid", 0},
    {"bandwidth", "RATE", TEXT, MV_RUN | MV_PREDICT, FIELD(bandwidth),
     "of the default cluster's links (default: 10Gbps)", 0},
    {"latency", "TIME", TEXT, MV_RUN | MV_PREDICT, FIELD(latency), "of the default cluster's links (default: 2us)", 0},
    {"progress", "async|on-call", CHOICE, MV_RUN, FIELD(progress),
     "whether transfers advance while a rank is outside MPI", 0},
    {"calibration", "FILE", INPUT, MV_RUN | MV_PREDICT, FIELD(calibration),
     "costs that `mpiverse calibrate` has fitted", 0},
    {"algorithm", "COLLECTIVE=NAME", LIST, MV_RUN, FIELD(algorithms), "force the algorithm of a collective", 0},
    {"summary", NULL, SWITCH, MV_RUN, FIELD(summary), "print the time of each call site", 0},
    {"timeline", "FILE", PATH, MV_RUN, FIELD(timeline), "write a trace that Perfetto opens", 0},
    {"trace", NULL, SWITCH, MV_RUN, FIELD(trace), "write a Paje trace", 0},
    {"trace-file", "FILE", PATH, MV_RUN, FIELD(trace_file), "where to write it", 0},
    {"map", NULL, SWITCH, MV_RUN, FIELD(map), "print each rank's host", 0},
    {"quiet", NULL, SWITCH, MV_RUN, FIELD(quiet), "print nothing but findings and warnings", 0},
    {"wrapper", "COMMAND", TEXT, MV_RUN, FIELD(wrapper), "run the program under a command, such as valgrind", 0},
    {"gdb", NULL, SWITCH, MV_RUN | MV_REPLAY, FIELD(gdb), "run the program under gdb", 0},
    {"lldb", NULL, SWITCH, MV_RUN, FIELD(lldb), NULL, 0},
    {"vgdb", NULL, SWITCH, MV_RUN, FIELD(vgdb), NULL, 0},
    {"mpicc", "COMMAND", TEXT, MV_CALIBRATE, FIELD(mpicc), "the real MPI's compiler (default: mpicc)", 0},
    {"mpiexec", "COMMAND", TEXT, MV_CALIBRATE, FIELD(mpiexec),
     "starts two ranks of the program that is appended (default: mpiexec -n 2)", 0},
    {"output o", "FILE", PATH, MV_CALIBRATE, FIELD(output), "the calibration (default: calibration.json)", 0},
    {"bandwidth", "RATE", TEXT, MV_CALIBRATE, FIELD(bandwidth),
     "of a measured host's link by its data sheet, to carry the efficiency to other rates", 0},
    {"latency", "TIME", TEXT, MV_CALIBRATE, FIELD(latency), "of that link, likewise", 0},
    {"timeout", "SECONDS", SECONDS, MV_CALIBRATE, FIELD(timeout),
     "give up on the benchmark after this long (default: 120)", 0},
    {"save-measurements", "FILE", PATH, MV_CALIBRATE, FIELD(saved_measurements), "keep the benchmark's output", 0},
    {"write-benchmark", "FILE", PATH, MV_CALIBRATE, FIELD(benchmark),
     "only write the benchmark's source, to run it elsewhere", 0},
    {"measurements", "FILE", INPUT, MV_CALIBRATE, FIELD(measurements), "only fit this output of the benchmark", 0},
    {"keep-temps foreground", NULL, HARMLESS, MV_RUN, 0, NULL, 0},
    {"tmpdir", "FOLDER", HARMLESS, MV_RUN, 0, NULL, 0},
    {"no-privatize analyze trace-ti trace-grouped trace-resource", NULL, UNHONOURED, MV_RUN, 0, NULL, 0},
    {"trace-comment trace-comment-file", "TEXT", UNHONOURED, MV_RUN, 0, NULL, 0},
    {"replay", "FILE", REFUSED, MV_RUN, 0, NULL, 0},
};

_Noreturn static void print_help(mv_command command, const char *usage) {
    printf("%s\n%s", usage, command == MV_SUPPORTS ? "" : "\nFlags take one dash or two, and `=` or a space:\n");
    for (const flag *each = flags; each < flags + G_N_ELEMENTS(flags); each++) {
        if (!each->help || !(each->commands & command))
            continue;
        g_autoptr(GString) names = g_string_new(each->names);
        g_string_replace(names, " ", ", --", 0);
        g_string_append_printf(names, " %s", each->value ? each->value : "");
        printf("  --%-32s %s\n", names->str, each->help);
    }
    exit(MV_STATUS_FINE);
}

/* It goes on past a fault, to find the files that the rest of the words name. */
typedef struct parser {
    mv_options options;
    const char *name, *usage; /* of the command; NULL for a glance, which prints nothing */
    bool warns;
    char **words; /* that are left */
    char *fault;  /* the first */
    const char *given[G_N_ELEMENTS(flags)];
} parser;

G_GNUC_PRINTF(2, 3) static bool object(parser *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!self->fault)
        self->fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return false;
}

static bool store_seconds(parser *self, double *field, const char *spelling, const char *text) {
    mv_quantity time = mv_quantity_parse(MV_TIME, text);
    bool is_valid = !time.fault && time.value != 0;
    *field = time.value;
    g_free(time.spelling);
    g_free(time.fault);
    return is_valid || object(self, "%s takes a time above 0, like 30, 1.5 or 10m, not '%s'", spelling, text);
}

static bool is_choice(const char *word, const char *choices) {
    g_autofree char *list = g_strdelimit(g_strdup(choices), "|", ' ');
    return mv_is_among(word, list);
}

static bool is_path(const flag *each) {
    return each->kind == PATH || each->kind == INPUT || each->kind == REPORT;
}

/* False if the flag does not take that value. */
static bool store(parser *self, const flag *found, const char *spelling, char *value) {
    void *field = (char *)&self->options + found->field;
    long number = 0;
    switch (found->kind) {
    case SWITCH:
        *(bool *)field = true;
        break;
    case SECONDS:
        return store_seconds(self, field, spelling, value);
    case COUNT:
    case NUMBER:
        if (!mv_whole_number(value, found->kind == COUNT, found->most, &number))
            return object(self, "%s takes a whole number from %d to %ld, not '%s'", spelling, found->kind == COUNT,
                          found->most, value);
        *(long *)field = number;
        break;
    case CHOICE:
        if (!is_choice(value, found->value))
            return object(self, "%s takes %s, not '%s'", spelling, found->value, value);
        *(const char **)field = value;
        break;
    case INPUT:
    case REPORT:
        g_ptr_array_add(found->kind == INPUT ? self->options.inputs : self->options.reports, value);
        G_GNUC_FALLTHROUGH;
    case PATH:
    case TEXT:
        *(const char **)field = value;
        break;
    case LIST:
        g_ptr_array_add(*(GPtrArray **)field, value);
        break;
    case REFUSED:
        return object(self, "smpirun's %s is not supported", spelling);
    case UNHONOURED:
    case HARMLESS:
        break;
    }
    return true;
}

/* Scripts override a setting by giving it again. But whoever names two files expects both to be used. */
static void note_value(parser *self, const flag *found, const char *spelling, const char *value) {
    const char *earlier = self->given[found - flags];
    self->given[found - flags] = value;
    if (!earlier || found->kind >= LIST || strcmp(earlier, value) == 0)
        return;
    if (is_path(found))
        object(self, "%s is given twice, as %s and as %s; leave one out", spelling, earlier, value);
    else if (self->warns && !self->fault)
        mv_warn("%s is given twice; '%s' is used, and not '%s'", spelling, value, earlier);
}

static const flag *find_flag(mv_command command, const char *name) {
    for (const flag *each = flags; each < flags + G_N_ELEMENTS(flags); each++)
        if (each->commands & command && mv_is_among(name, each->names))
            return each;
    return NULL;
}

static void object_to_flag(parser *self, const char *spelling) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (const flag *each = flags; each < flags + G_N_ELEMENTS(flags); each++)
        if (each->commands & self->options.command)
            g_string_append_printf(names, "%s ", each->names);
    g_autofree char *advice = mv_advice_among(spelling + strspn(spelling, "-"), names->str, "");
    const char *name = self->name ? self->name : "";
    object(self, "`mpiverse %s` has no flag %s; `mpiverse %s --help` lists them%s", name, spelling, name, advice);
}

bool mv_looks_like_value(char *const *words) {
    if (!words[0] || !words[1] || words[0][0] == '-')
        return false;
    g_autofree char *program = g_find_program_in_path(words[0]);
    return !program && !(g_file_test(words[0], G_FILE_TEST_IS_REGULAR) && access(words[0], X_OK) == 0);
}

static void answer(parser *self, const char *question) {
    self->options.asks_about_mpiverse |= !self->fault;
    if (!self->usage || self->fault)
        return;
    if (*question == 'h')
        print_help(self->options.command, self->usage);
    puts("mpiverse " MV_VERSION);
    exit(MV_STATUS_FINE);
}

static bool starts_with_typographic_dash(const char *word) {
    return g_str_has_prefix(word, "\u2013") || g_str_has_prefix(word, "\u2014");
}

/* Returns NULL unless it is one of the command's. */
static const flag *take_flag(parser *self) {
    char *word = *self->words++;
    bool is_joined = word[1] == 'j' && g_ascii_isdigit(word[2]); /* as make takes it */
    size_t length = is_joined ? 2 : strcspn(word, "=");
    char *value = is_joined ? word + length : word[length] ? word + length + 1 : NULL;
    g_autofree char *spelling = g_strndup(word, length);
    const char *bare = spelling + (spelling[1] == '-' ? 2 : 1);
    const flag *found = find_flag(self->options.command, bare);
    if (starts_with_typographic_dash(word))
        object(self, "'%s' starts with a typographic dash; type - or -- instead", word);
    if (mv_is_among(bare, "help h version v")) {
        answer(self, bare);
    } else if (!found) {
        object_to_flag(self, spelling);
        self->words += !value && mv_looks_like_value(self->words);
    } else if (value && !found->value) {
        object(self, "%s takes no value", spelling);
    } else if (found->value && !value && !*self->words) {
        object(self, "%s needs a value: %s %s", spelling, spelling, found->value);
    } else {
        bool takes_next = found->value && !value;
        if (found->kind == UNHONOURED && self->warns && !self->fault)
            mv_warn("%s is not supported, and has no effect", spelling);
        value = takes_next ? *self->words++ : value;
        if (store(self, found, spelling, value))
            note_value(self, found, spelling, value);
        else if (takes_next && *value == '-') /* the value has been left out */
            self->words--;
    }
    return found;
}

static bool is_at_flag(const parser *self) {
    const char *word = *self->words;
    return word && ((*word == '-' && strcmp(word, "--") != 0) || starts_with_typographic_dash(word));
}

static parser parser_for(mv_command command, char **words) {
    return (parser){.words = words,
                    .options = {.command = command,
                                .inputs = g_ptr_array_new(),
                                .reports = g_ptr_array_new(),
                                .configuration = g_ptr_array_new(),
                                .logging = g_ptr_array_new(),
                                .algorithms = g_ptr_array_new(),
                                .variables = g_ptr_array_new(),
                                .sections = g_array_new(FALSE, FALSE, sizeof(mv_job_section))}};
}

static void take_flags(parser *self) {
    while (is_at_flag(self))
        take_flag(self);
    self->words += g_strcmp0(*self->words, "--") == 0;
    self->options.operands = self->words;
}

static bool is_colon(const char *word) {
    return g_strcmp0(word, ":") == 0;
}

static void take_section_flags(parser *self) {
    memset(self->given, 0, sizeof self->given);
    self->options.ranks = 0;
    while (is_at_flag(self)) {
        const char *word = *self->words;
        const flag *found = take_flag(self);
        if (found && found->field != FIELD(ranks) && found->field != FIELD(variables))
            object(self, "%s holds for the whole job, so it goes before the first program", word);
    }
    self->words += g_strcmp0(*self->words, "--") == 0;
}

/* The libraries of all sections are loaded at once, before any has its variables. */
static char **take_variables(parser *self) {
    g_ptr_array_add(self->options.variables, NULL);
    char **variables = (char **)g_ptr_array_steal(self->options.variables, NULL);
    for (char **each = variables; *each; each++)
        if (**each == '=' || !strchr(*each, '='))
            object(self, "--env takes NAME=VALUE, not '%s'", *each);
        else if (g_regex_match_simple("^LD_(LIBRARY_PATH|PRELOAD)=", *each, G_REGEX_RAW, 0))
            object(self, "%s cannot hold for one program only, since all ranks share one process; set it for the job",
                   *each);
    return variables;
}

/* An argument that is to be a colon has a backslash before it. */
static void take_section(parser *self) {
    GPtrArray *arguments = g_ptr_array_new();
    for (; *self->words && !is_colon(*self->words); self->words++)
        g_ptr_array_add(arguments, *self->words + is_colon(*self->words + strspn(*self->words, "\\")));
    g_ptr_array_add(arguments, NULL);
    mv_job_section section = {self->options.ranks, (char **)g_ptr_array_free(arguments, FALSE), take_variables(self),
                              NULL, NULL};
    if (section.arguments[0])
        g_array_append_val(self->options.sections, section);
    else
        object(self, "a ':' must have a program on each side; write '\\:' to pass a colon as an argument");
}

static void take_sections(parser *self) {
    GArray *sections = self->options.sections;
    if (!*self->words || !(self->options.command & (MV_RUN | MV_CHECK)))
        return;
    take_section(self);
    while (is_colon(*self->words)) {
        self->words++;
        take_section_flags(self);
        take_section(self);
    }
    long total = 0;
    for (guint i = 0; i < sections->len; i++)
        total += mv_section_at(sections, i)->ranks = sections->len > 1 ? MAX(mv_section_at(sections, i)->ranks, 1) : 0;
    if (total > MV_MOST_RANKS)
        object(self, "the programs have %ld ranks in all, and at most %d can run", total, MV_MOST_RANKS);
    self->options.ranks = total ? total : self->options.ranks;
}

static mv_options parse(mv_command command, const char *name, const char *usage, char **words, bool warns) {
    parser self = parser_for(command, words);
    self.name = name;
    self.usage = usage;
    self.warns = warns;
    take_flags(&self);
    take_sections(&self);
    if (self.fault)
        mv_refuse("%s", self.fault);
    return self.options;
}

mv_options mv_options_glance(mv_command command, char **words) {
    parser self = parser_for(command, words);
    take_flags(&self);
    take_sections(&self);
    while (*self.words && !(command & (MV_RUN | MV_CHECK | MV_SUPPORTS))) { /* no words here are a program's */
        if (command == MV_REPLAY)
            g_ptr_array_add(self.options.inputs, *self.words);
        self.words++;
        take_flags(&self);
    }
    g_free(self.fault);
    return self.options;
}

char **mv_flags_without(mv_command command, char **words, const char *names) {
    parser self = parser_for(command, words);
    GPtrArray *kept = g_ptr_array_new();
    while (is_at_flag(&self)) {
        char **word = self.words;
        const flag *found = take_flag(&self);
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
    for (const flag *each = flags; each < flags + G_N_ELEMENTS(flags); each++) {
        const char **path = (const char **)((char *)options + each->field);
        if (is_path(each) && *path && **path && **path != '/')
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
