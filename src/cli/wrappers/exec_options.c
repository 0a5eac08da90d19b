#include "cli/wrappers/exec_options.h"

#include "cli/flags/parser.h"
#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USAGE "usage: mpiverse-exec [-n N] [FLAGS] PROGRAM [ARG...] [: -n N PROGRAM [ARG...]]..."

#define FIELD(name) offsetof(mv_exec_options, name)

static const mv_flag flags[] = {
    {"n np c", "N", MV_FLAG_COUNT, .field = FIELD(ranks), .most = MV_MOST_RANKS},
    {"ppn perhost N npernode", "N", MV_FLAG_COUNT, .field = FIELD(ranks_a_host), .most = MV_MOST_RANKS},
    {"host hosts H", "HOST,...", MV_FLAG_PATH, .field = FIELD(hosts)},
    {"f hostfile machinefile", "FILE", MV_FLAG_PATH, .field = FIELD(hostfile)},
    {"wdir wd", "FOLDER", MV_FLAG_PATH, .field = FIELD(directory)},
    {"env genv x", "NAME=VALUE", .kind = MV_FLAG_CUSTOM},
    {"configfile app", "FILE", .kind = MV_FLAG_CUSTOM},
    {"help h", .kind = MV_FLAG_HELP},
    {"version V info", .kind = MV_FLAG_VERSION},
    /* These are about real processes, cores and networks. */
    {"oversubscribe nooversubscribe allow-run-as-root use-hwthread-cpus report-bindings bind-to-core bind-to-socket "
     "bind-to-none envall genvall q quiet v verbose enable-x disable-x enable-recovery disable-auto-cleanup",
     .kind = MV_FLAG_HARMLESS},
    {"bind-to binding membind cpu-set cpu-list cpus-per-proc cpus-per-rank launcher launcher-exec bootstrap "
     "bootstrap-exec rmk iface prefix tmpdir tune with-ft",
     "VALUE", .kind = MV_FLAG_HARMLESS},
    {"mca gmca omca pmixmca prtemca", "KEY VALUE", .kind = MV_FLAG_HARMLESS},
    {"l prepend-rank tag-output timestamp-output merge-stderr-to-stdout display-map display-allocation "
     "print-all-exitcodes envnone genvnone bynode byslot",
     .kind = MV_FLAG_UNHONOURED},
    {"map-by rank-by envlist genvlist prepend-pattern timeout", "VALUE", .kind = MV_FLAG_UNHONOURED},
    {0},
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

/* -env and -genv take NAME VALUE too, and -x takes a NAME of this environment. */
static void set_variable(mv_parser *parser, mv_exec_options *options, const mv_taken_flag *taken) {
    const char *flag = taken->spelling + strspn(taken->spelling, "-"), *equals = strchr(taken->value, '=');
    g_autofree char *name = g_strndup(taken->value, strcspn(taken->value, "="));
    bool is_inherited = !equals && strcmp(flag, "x") == 0;
    const char *value = equals ? equals + 1 : is_inherited ? g_getenv(name) : *parser->words ? *parser->words++ : NULL;
    if (!value && !is_inherited)
        mv_parser_object(parser, "%s needs a value: %s NAME VALUE", taken->spelling, taken->spelling);
    if (!*name)
        mv_parser_object(parser, "%s lacks the name of a variable in '%s'", taken->spelling, taken->value);
    if (!*name || !value)
        return;
    g_string_append_printf(options->variables, "%s=%s\n", name, value);
    if (strcmp(flag, "genv") == 0 || !options->has_sections)
        g_setenv(name, value, TRUE);
    else if (!is_inherited)
        g_ptr_array_add(options->job, g_strdup_printf("--env=%s=%s", name, value));
}

static void take_flag(mv_parser *parser, mv_exec_options *options, bool is_of_first_program) {
    mv_taken_flag taken = mv_parser_take_flag(parser);
    if (!taken.flag || !taken.value)
        return;
    if (mv_is_among("configfile", taken.flag->names))
        mv_parser_object(parser,
                         "%s is not supported; put several programs (MPMD) on the command line, with ':' between them",
                         taken.spelling);
    else if (taken.flag->kind == MV_FLAG_CUSTOM)
        set_variable(parser, options, &taken);
    else if (!is_of_first_program && taken.flag->kind < MV_FLAG_LIST && taken.flag->field != FIELD(ranks))
        mv_parser_object(parser, "%s cannot differ between programs; before the first it holds for the whole job",
                         taken.spelling);
}

/* Returns its ranks, or 0. */
static long take_section(mv_parser *parser, mv_exec_options *options, bool is_first) {
    options->ranks = 0;
    mv_parser_start_section(parser);
    while (mv_parser_is_at_flag(parser))
        take_flag(parser, options, is_first);
    mv_parser_end_flags(parser);
    if (is_first && !*parser->words)
        mv_parser_object(parser, "no program to run; " USAGE);
    if (options->ranks)
        g_ptr_array_add(options->job, g_strdup_printf("-np=%ld", options->ranks));
    g_ptr_array_add(options->job, g_strdup("--"));
    while (*parser->words && strcmp(*parser->words, ":") != 0)
        g_ptr_array_add(options->job, g_strdup(*parser->words++));
    return options->ranks;
}

mv_exec_options mv_exec_options_parse(char **words) {
    mv_exec_options options = {.variables = g_string_new(NULL),
                               .job = g_ptr_array_new(),
                               .has_sections = g_strv_contains((const char *const *)words, ":")};
    mv_parser parser = {
        flags,         .fields = &options, .name = "mpiverse-exec", .hint = "mpiverse's own flags go in MPIVERSE_FLAGS",
        .warns = true, .words = words};
    long first_ranks = take_section(&parser, &options, true);
    while (*parser.words) {
        g_ptr_array_add(options.job, g_strdup(*parser.words++));
        take_section(&parser, &options, false);
    }
    if (parser.question && parser.question->kind == MV_FLAG_HELP)
        print_help();
    if (parser.question) {
        puts("mpiverse-exec " MV_VERSION);
        exit(MV_STATUS_FINE);
    }
    g_ptr_array_add(options.job, NULL);
    options.ranks = first_ranks;
    options.fault = parser.fault;
    return options;
}
