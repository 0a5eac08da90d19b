/* mpiverse-exec: takes mpiexec's command line, and becomes `mpiverse run` or `mpiverse check`. */
#include "cli/flags/options.h"
#include "cli/flags/stale_reports.h"
#include "cli/verdict/shared_reports.h"
#include "cli/wrappers/exec_options.h"
#include "sim/platform/host_list.h"
#include "sim/platform/hostfile.h"
#include "support/diagnostics.h"
#include "support/file_roles.h"
#include "support/files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static char **words_in_environment(void) {
    const char *text = g_getenv("MPIVERSE_FLAGS");
    g_autoptr(GError) error = NULL;
    char **words = NULL;
    if (text && !g_shell_parse_argv(text, NULL, &words, &error) && error->code != G_SHELL_ERROR_EMPTY_STRING)
        mv_refuse("cannot split MPIVERSE_FLAGS into words: %s", error->message);
    return words ? words : g_new0(char *, 1);
}

static void add_flag(GPtrArray *command, const char *flag, const char *value) {
    if (value)
        g_ptr_array_add(command, g_strconcat(flag, "=", value, NULL));
}

static char *hostfile_holding(const char *text) {
    return g_strdup_printf("/proc/self/fd/%d", mv_memory_file(text, strlen(text)));
}

/* An item a line: in a hostfile's line, a number after a comma could be taken for slots. */
static char *hostfile_listing(const char *hosts) {
    g_autofree char *text = g_strdup(hosts);
    for (char *end = text; *(end += mv_host_item_length(end));)
        *end++ = '\n';
    return hostfile_holding(text);
}

/* The hosts of `hostfile`, or else as many as it takes, with `slots` each. */
static char *hostfile_with_slots(const char *hostfile, long slots, long ranks) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) entries = hostfile ? mv_hostfile_read(hostfile, NULL, NULL) : NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; entries && i < entries->len; i++) {
        char *host = g_array_index(entries, mv_host_entry, i).name;
        if (g_hash_table_add(seen, host))
            g_string_append_printf(text, "%s slots=%ld\n", host, slots);
    }
    for (long i = 0; !entries && i * slots < MAX(ranks, 1); i++)
        g_string_append_printf(text, "n%ld:%ld\n", i, slots);
    return hostfile_holding(text->str);
}

static char *hostfile_for(const mv_exec_options *given, const mv_options *usual, long ranks) {
    if (given->hosts && given->hostfile)
        mv_refuse("both a list of hosts and a hostfile are given; leave one out");
    g_autofree char *hostfile =
        given->hosts ? hostfile_listing(given->hosts) : g_strdup(given->hostfile ? given->hostfile : usual->hostfile);
    if (!given->ranks_a_host)
        return g_steal_pointer(&hostfile);
    if (!hostfile && usual->platform)
        mv_refuse("a number of ranks for each host needs the hosts of %s in -hosts or a hostfile", usual->platform);
    return hostfile_with_slots(hostfile, given->ranks_a_host, ranks);
}

/* The values may be secrets, so only their hash is passed on. */
static char *label_for(const mv_exec_options *given, const mv_options *usual) {
    g_autofree char *text = g_strconcat(given->variables->str, usual->label, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static void add_words(GPtrArray *command, char **words) {
    for (; *words; words++)
        g_ptr_array_add(command, g_strdup(*words));
}

/* What can go wrong from here on fails the command, as if mpiverse itself had refused it. Returns the job's ranks, or
 * 0. */
static long take_named_files(mv_command command, char **words, const mv_exec_options *given) {
    GPtrArray *line = g_ptr_array_new();
    g_auto(GStrv) flags = mv_flags_without(command, words, "");
    add_words(line, flags);
    add_words(line, (char **)given->job->pdata);
    g_ptr_array_add(line, NULL);
    mv_options named = mv_options_glance(command, (char **)g_ptr_array_free(line, FALSE));
    named.directory = given->directory ? given->directory : named.directory;
    named.label = label_for(given, &named);
    if (given->hostfile)
        g_ptr_array_add(named.inputs, (char *)given->hostfile);
    mv_take_named_files(&named);
    mv_withdraw_shared_reports_on_failure(&named);
    return named.ranks;
}

/* With a number of ranks for each host, mpiverse gets a copy of the hostfile, and cannot tell which that was. */
static void require_hostfile_spared(const mv_options *usual) {
    const char *outputs[][2] = {{"report", usual->json},       {"report", usual->junit},
                                {"report", usual->sarif},      {"checkpoint", usual->checkpoint},
                                {"timeline", usual->timeline}, {"trace", usual->trace_file}};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
        if (outputs[i][1] && !(usual->resume && mv_is_same_file(outputs[i][1], usual->resume)))
            mv_require_no_input(outputs[i][0], outputs[i][1]);
}

static GPtrArray *command_for(const char *name, char **words, const mv_exec_options *given, const mv_options *usual,
                              long ranks) {
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *hostfile = hostfile_for(given, usual, ranks);
    g_autofree char *label = usual->command == MV_CHECK ? label_for(given, usual) : NULL;
    g_autofree char *overridden =
        g_strconcat("hostfile label", given->ranks ? " np" : "", given->directory ? " wdir" : "", NULL);
    g_auto(GStrv) kept = mv_flags_without(usual->command, words, overridden);
    g_ptr_array_add(command, mv_installed_path("mpiverse"));
    g_ptr_array_add(command, g_strdup(name));
    add_words(command, kept);
    add_flag(command, "-hostfile", hostfile);
    add_flag(command, "-wdir", given->directory);
    add_flag(command, "-label", label);
    add_words(command, (char **)given->job->pdata);
    g_ptr_array_add(command, NULL);
    return command;
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    g_auto(GStrv) words = words_in_environment();
    mv_exec_options given = mv_exec_options_parse(argv + 1);
    bool names_command = words[0] && words[0][0] != '-';
    const char *name = names_command ? words[0] : "run";
    mv_command kind = strcmp(name, "run") == 0 ? MV_RUN : MV_CHECK;
    long ranks = take_named_files(kind, words + names_command, &given);
    if (given.fault)
        mv_refuse("%s", given.fault);
    if (kind == MV_CHECK && strcmp(name, "check") != 0)
        mv_refuse("MPIVERSE_FLAGS starts with '%s', and must start with run, check or a flag", name);
    mv_options usual = mv_options_preview(kind, name, words + names_command);
    if (usual.operands[0])
        mv_refuse("MPIVERSE_FLAGS holds '%s', which is neither a flag nor a flag's value", usual.operands[0]);
    require_hostfile_spared(&usual);
    g_autoptr(GPtrArray) command = command_for(name, words + names_command, &given, &usual, ranks);
    execv(command->pdata[0], (char **)command->pdata);
    mv_refuse("the installation is incomplete: cannot run %s: %s", (const char *)command->pdata[0], g_strerror(errno));
}
