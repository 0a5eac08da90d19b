#include "cli/verdict/check_name.h"

#include "support/files.h"
#include "support/spelling.h"

#include <string.h>

enum { LONGEST_STEM = 100, HASH_DIGITS = 10 };

static char *title_of(const mv_subject *subject) {
    GString *title = g_string_new(NULL);
    for (guint i = 0; i < subject->sections->len; i++) {
        const mv_job_section *section = mv_section_at(subject->sections, i);
        g_autofree char *program = g_path_get_basename(section->path);
        g_string_append_printf(title, "%s-np %ld %s", i ? " : " : "",
                               section->ranks ? section->ranks : subject->placement.host_of->len, program);
        for (char **word = section->arguments + 1; *word; word++) {
            g_autofree char *quoted = mv_shell_word(*word);
            g_string_append_printf(title, " %s", quoted);
        }
    }
    return g_string_free(title, FALSE);
}

/* Without the checkout's own path, which differs between the runners of one pipeline. */
static void add_text(GChecksum *sum, const char *checkout, const char *text) {
    g_autoptr(GString) portable = g_string_new(text);
    if (checkout)
        g_string_replace(portable, checkout, "<checkout>", 0);
    g_checksum_update(sum, (const guchar *)portable->str, (gssize)portable->len + 1);
}

static void add_sections(GChecksum *sum, const char *checkout, const GArray *sections) {
    for (guint i = 0; i < sections->len; i++) {
        const mv_job_section *section = mv_section_at(sections, i);
        g_autofree char *counts = g_strdup_printf("%ld %u %u", section->ranks, g_strv_length(section->arguments),
                                                  g_strv_length(section->variables));
        add_text(sum, NULL, counts);
        add_text(sum, checkout, section->path);
        for (char **word = section->arguments + 1; *word; word++)
            add_text(sum, checkout, *word);
        for (char **variable = section->variables; *variable; variable++)
            add_text(sum, checkout, *variable);
    }
}

/* With `as_typed`, of the command line alone: as if there were no stdin, and a host for each rank. */
static char *hash_of(const mv_subject *subject, const mv_options *options, guint ranks, bool as_typed) {
    const mv_job_section *first = mv_section_at(subject->sections, 0);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *checkout = mv_checkout_of(subject->directory);
    g_autofree char *flags =
        g_strdup_printf("%s %s %ld %ld %ld %u", subject->profile, subject->buffering, subject->stack_kib,
                        options->failed_transfers, options->failed_ranks, g_strv_length(first->arguments));
    add_text(sum, NULL, flags);
    add_text(sum, checkout, options->label);
    add_text(sum, checkout, first->path);
    add_text(sum, checkout, subject->directory);
    for (char **word = first->arguments + 1; *word; word++)
        add_text(sum, checkout, *word);
    if (!mv_is_plain_job(subject->sections))
        add_sections(sum, checkout, subject->sections);
    for (guint rank = 0; rank < ranks; rank++) {
        g_autofree char *usual = g_strdup_printf("n%u", rank);
        add_text(sum, NULL, as_typed ? usual : mv_host_of_rank(&subject->placement, rank));
    }
    if (subject->input && !as_typed)
        g_checksum_update(sum, g_bytes_get_data(subject->input, NULL), (gssize)g_bytes_get_size(subject->input));
    return g_strndup(g_checksum_get_string(sum), HASH_DIGITS);
}

/* A dot would hide the file or split a JUnit class name, and CI services refuse much else in artifacts. */
static char *stem_of(const mv_subject *subject) {
    g_autofree char *program = mv_section_name(mv_section_at(subject->sections, 0));
    return g_strcanon(g_strndup(program, LONGEST_STEM), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

mv_check_name mv_check_name_of(const mv_subject *subject, const mv_options *options) {
    guint ranks = subject->placement.host_of->len;
    g_autofree char *stem = stem_of(subject);
    g_autofree char *hash = hash_of(subject, options, ranks, false), *typed = hash_of(subject, options, ranks, true);
    char *tag = g_strdup_printf("%s-np%u-%s", stem, ranks, hash);
    char *report = strcmp(hash, typed) == 0 ? tag : g_strdup_printf("%s-%s", tag, typed);
    return (mv_check_name){title_of(subject), tag, report, ranks};
}

bool mv_is_report_of_command(const char *file, const mv_subject *subject, const mv_options *options) {
    g_autofree char *stem = stem_of(subject), *start = g_strconcat(stem, "-np", NULL);
    guint64 ranks = g_str_has_prefix(file, start) ? g_ascii_strtoull(file + strlen(start), NULL, 10) : 0;
    if (ranks == 0 || ranks > MV_MOST_RANKS || (options->ranks && (guint64)options->ranks != ranks))
        return false;
    g_autofree char *typed = hash_of(subject, options, (guint)ranks, true), *end = g_strconcat("-", typed, ".", NULL);
    return strstr(file, end) != NULL;
}
