#include "cli/wrappers/exec_options.h"

#include "cli/flags/options.h"
#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USAGE "usage: mpiverse-exec [-n N] [FLAGS] PROGRAM [ARG...] [: -n N PROGRAM [ARG...]]..."

typedef enum meaning {
    RANKS,
    RANKS_A_HOST,
    HOSTS,
    HOSTFILE,
    DIRECTORY,
    SET, /* NAME VALUE or NAME=VALUE */
    SET_FOR_ALL,
    EXPORT, /* NAME or NAME=VALUE */
    HELP,
    VERSION,
    HARMLESS,   /* about real processes, cores and networks */
    UNHONOURED, /* its effect is missing */
    FILE_OF_PROGRAMS,
} meaning;

typedef struct flag {
    const char *names; /* separated by spaces */
    int values;
    meaning meaning;
} flag;

static const flag flags[] = {
    {"n np c", 1, RANKS},
    {"ppn perhost N npernode", 1, RANKS_A_HOST},
    {"host hosts H", 1, HOSTS},
    {"f hostfile machinefile", 1, HOSTFILE},
    {"wdir wd", 1, DIRECTORY},
    {"env", 1, SET},
    {"genv", 1, SET_FOR_ALL},
    {"x", 1, EXPORT},
    {"help h", 0, HELP},
    {"version V info", 0, VERSION},
    {"oversubscribe nooversubscribe allow-run-as-root use-hwthread-cpus report-bindings bind-to-core bind-to-socket "
     "bind-to-none envall genvall q quiet v verbose enable-x disable-x enable-recovery disable-auto-cleanup",
     0, HARMLESS},
    {"bind-to binding membind cpu-set cpu-list cpus-per-proc cpus-per-rank launcher launcher-exec bootstrap "
     "bootstrap-exec rmk iface prefix tmpdir tune with-ft",
     1, HARMLESS},
    {"mca gmca omca pmixmca prtemca", 2, HARMLESS},
    {"l prepend-rank tag-output timestamp-output merge-stderr-to-stdout display-map display-allocation "
     "print-all-exitcodes envnone genvnone bynode byslot",
     0, UNHONOURED},
    {"map-by rank-by envlist genvlist prepend-pattern timeout", 1, UNHONOURED},
    {"configfile app", 0, FILE_OF_PROGRAMS},
};

_Noreturn static void print_help(void) {
    puts(USAGE "\n\n"
               "Stands in for mpiexec. MPIVERSE_FLAGS holds mpiverse's command, run (the default) or check, and its\n"
               "flags, as in MPIVERSE_FLAGS='check --junit reports/'.\n\n"
               "  -n, -np N                          ranks\n"
               "  -f, -hostfile, -machinefile FILE   hosts to put the ranks on, in turn\n"
               "  -host, -hosts, -H HOST[:N],...     the same, as a list\n"
               "  -ppn, -npernode, -N N              ranks for each host\n"
               "  -wdir FOLDER                       the program's working directory\n"
               "  -env NAME VALUE                    an environment variable for the next program; also -x NAME=VALUE\n"
               "  -genv NAME VALUE                   one for all programs\n\n"
               "Flags about real cores and networks, such as --oversubscribe, --bind-to and --mca, are ignored.");
    exit(MV_STATUS_FINE);
}

G_GNUC_PRINTF(2, 3) static void object(mv_exec_options *options, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!options->fault)
        options->fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static const flag *find_flag(const char *spelling) {
    for (const flag *each = flags; each < flags + G_N_ELEMENTS(flags); each++)
        if (mv_is_among(spelling + (spelling[1] == '-' ? 2 : 1), each->names))
            return each;
    return NULL;
}

static const char *take_value(mv_exec_options *options, const char *spelling) {
    if (*options->operands)
        return *options->operands++;
    object(options, "%s lacks a value", spelling);
    return "";
}

static void set_count(mv_exec_options *options, long *field, const char *spelling, const char *text) {
    long count = 0;
    if (!mv_whole_number(text, 1, MV_MOST_RANKS, &count))
        object(options, "%s takes a whole number from 1 to %d, not '%s'", spelling, MV_MOST_RANKS, text);
    else if (*field && *field != count)
        mv_warn("%s is given twice; '%ld' is used, and not '%ld'", spelling, count, *field);
    *field = count;
}

static void set_text(mv_exec_options *options, const char **field, const char *spelling, const char *text) {
    if (*field && strcmp(*field, text) != 0)
        object(options, "%s is given twice, as %s and as %s; leave one out", spelling, *field, text);
    *field = text;
}

static void set_variable(mv_exec_options *options, const char *spelling, const char *word, meaning what) {
    const char *equals = strchr(word, '=');
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const char *value = equals ? equals + 1 : what != EXPORT ? take_value(options, spelling) : g_getenv(name);
    if (!*name)
        object(options, "%s lacks the name of a variable in '%s'", spelling, word);
    if (!*name || !value)
        return;
    g_string_append_printf(options->variables, "%s=%s\n", name, value);
    if (what == SET_FOR_ALL || !options->has_sections)
        g_setenv(name, value, TRUE);
    else if (what == SET || equals)
        g_ptr_array_add(options->job, g_strdup_printf("--env=%s=%s", name, value));
}

static void apply(mv_exec_options *options, meaning what, const char *spelling, const char *value) {
    switch (what) {
    case RANKS:
        set_count(options, &options->ranks, spelling, value);
        break;
    case RANKS_A_HOST:
        set_count(options, &options->ranks_a_host, spelling, value);
        break;
    case HOSTS:
        set_text(options, &options->hosts, spelling, value);
        break;
    case HOSTFILE:
        set_text(options, &options->hostfile, spelling, value);
        break;
    case DIRECTORY:
        set_text(options, &options->directory, spelling, value);
        break;
    case SET:
    case SET_FOR_ALL:
    case EXPORT:
        set_variable(options, spelling, value, what);
        break;
    case HELP:
        print_help();
    case VERSION:
        puts("mpiverse-exec " MV_VERSION);
        exit(MV_STATUS_FINE);
    case UNHONOURED:
        mv_warn("%s is not supported, and has no effect", spelling);
        break;
    case FILE_OF_PROGRAMS:
        object(options, "%s is not supported; put several programs (MPMD) on the command line, with ':' between them",
               spelling);
        break;
    case HARMLESS:
        break;
    }
}

static void take_flag(mv_exec_options *options, bool is_of_first_program) {
    const char *word = *options->operands++, *equals = strchr(word, '=');
    g_autofree char *spelling = g_strndup(word, strcspn(word, "="));
    const flag *found = find_flag(spelling);
    if (!found) {
        object(options, "mpiverse-exec has no flag %s; mpiverse's own flags go in MPIVERSE_FLAGS", spelling);
        options->operands += !equals && mv_looks_like_value(options->operands);
        return;
    }
    if (equals && found->values == 0 && found->meaning != FILE_OF_PROGRAMS)
        object(options, "%s takes no value", spelling);
    if (!is_of_first_program && found->meaning >= RANKS_A_HOST && found->meaning <= DIRECTORY)
        object(options, "%s cannot differ between programs; before the first it holds for the whole job", spelling);
    const char *value = equals ? equals + 1 : "";
    for (int taken = equals != NULL; taken < found->values; taken++)
        value = take_value(options, spelling);
    if (!options->fault || (found->meaning != HELP && found->meaning != VERSION && found->meaning != UNHONOURED))
        apply(options, found->meaning, spelling, value);
}

/* Returns its ranks, or 0. */
static long take_section(mv_exec_options *options, bool is_first) {
    options->ranks = 0;
    while (*options->operands && (*options->operands)[0] == '-' && strcmp(*options->operands, "--") != 0)
        take_flag(options, is_first);
    options->operands += g_strcmp0(*options->operands, "--") == 0;
    if (is_first && !*options->operands)
        object(options, "no program to run; " USAGE);
    if (options->ranks)
        g_ptr_array_add(options->job, g_strdup_printf("-np=%ld", options->ranks));
    g_ptr_array_add(options->job, g_strdup("--"));
    while (*options->operands && strcmp(*options->operands, ":") != 0)
        g_ptr_array_add(options->job, g_strdup(*options->operands++));
    return options->ranks;
}

mv_exec_options mv_exec_options_parse(char **words) {
    mv_exec_options options = {.variables = g_string_new(NULL),
                               .job = g_ptr_array_new(),
                               .has_sections = g_strv_contains((const char *const *)words, ":"),
                               .operands = words};
    long first_ranks = take_section(&options, true);
    while (*options.operands) {
        g_ptr_array_add(options.job, g_strdup(*options.operands++));
        take_section(&options, false);
    }
    g_ptr_array_add(options.job, NULL);
    options.ranks = first_ranks;
    return options;
}
