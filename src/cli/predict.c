/* mpiverse predict */
#include "cli/commands.h"
#include "cli/flags/cfg.h"
#include "cli/flags/cluster_options.h"
#include "cli/flags/limit_options.h"
#include "cli/flags/placement_options.h"
#include "cli/flags/sweep.h"
#include "cli/prediction/measured.h"
#include "cli/prediction/prediction.h"
#include "cli/simulation/algorithm_options.h"
#include "cli/simulation/calibrated_job.h"
#include "cli/simulation/configuration.h"
#include "cli/simulation/simulation.h"
#include "launch/findings.h"
#include "launch/launch.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/spelling.h"
#include "support/writing.h"
#include "wire/algorithms.h"

#include <errno.h>
#include <string.h>

#define USAGE "usage: mpiverse predict COLLECTIVE [FLAGS]"
#define TOO_LARGE "that takes more memory than is allowed; raise --max-memory, or take fewer ranks"

enum { USUAL_RANKS = 8, MANY_RANKS = 4096, STACK_BYTES = 128 << 10 };

typedef struct candidate {
    int algorithm;
    bool is_optional; /* as in mv_row */
} candidate;

typedef struct question {
    mv_options options;
    mv_collective collective;
    const char *const *names;    /* of its algorithms */
    GArray *algorithms;          /* of candidate */
    GPtrArray *measured;         /* the tables of --measured, or NULL */
    GArray *sizes, *rank_counts; /* of long; a rank count of 0 is one for each slot */
    long groups[2];
    /* Known once the platform has been read. */
    const char *selector;
    mv_basis basis;
} question;

static mv_collective collective_named(const char *name) {
    const char *bare = name && g_ascii_strncasecmp(name, "MPI_", 4) == 0 ? name + 4 : name;
    for (mv_collective each = 0; bare && each < MV_COLLECTIVES; each++)
        if (g_ascii_strcasecmp(bare, mv_collective_name(each)) == 0)
            return each;
    if (name)
        mv_refuse("cannot predict '%s'; the collectives are %s", name, mv_list_collectives());
    mv_refuse("no collective to predict; " USAGE ", with one of %s", mv_list_collectives());
}

static void read_groups(question *asked) {
    g_auto(GStrv) sides = g_strsplit(asked->options.inter, ":", -1);
    gint64 sizes[2] = {0, 0};
    for (guint side = 0; side < 2; side++)
        if (g_strv_length(sides) != 2 ||
            !g_ascii_string_to_signed(g_strstrip(sides[side]), 10, 1, MV_MOST_RANKS - sizes[0], &sizes[side], NULL))
            mv_refuse("--inter takes the sizes of two groups, like 1:8, with %d ranks at most; not '%s'", MV_MOST_RANKS,
                      asked->options.inter);
    asked->groups[0] = sizes[0];
    asked->groups[1] = sizes[1];
}

static GArray *rank_counts_of(const question *asked) {
    const mv_options *options = &asked->options;
    long count = asked->groups[0] + asked->groups[1];
    GArray *counts = options->rank_counts ? mv_sweep_of_counts("-np", options->rank_counts, MV_MOST_RANKS)
                                          : g_array_new(FALSE, FALSE, sizeof(long));
    if (count > 0 && counts->len > 0 && (counts->len > 1 || g_array_index(counts, long, 0) != count))
        mv_refuse("--inter %s makes %ld ranks, and -np says %s; leave -np out", options->inter, count,
                  options->rank_counts);
    bool has_slots = options->platform || options->hostfile || options->nodes || options->topology;
    if (asked->measured)
        mv_complete_rank_counts(asked->measured, counts, count || options->hostfile || options->nodes);
    count = count || has_slots ? count : MAX(USUAL_RANKS, MAX(options->ranks_a_host, options->cores));
    return counts->len ? counts : g_array_append_val(counts, count);
}

static GArray *algorithms_of(const question *asked) {
    g_autoptr(GPtrArray) given = g_ptr_array_copy(asked->options.algorithms, NULL, NULL);
    g_ptr_array_add(given, NULL);
    g_autofree char *joined = g_strjoinv(",", (char **)given->pdata);
    g_auto(GStrv) wanted = g_strsplit(given->len == 1 ? (asked->measured ? "default" : "all")
                                      : *joined       ? joined
                                                      : " ",
                                      ",", -1);
    GArray *algorithms = g_array_new(FALSE, FALSE, sizeof(candidate));
    for (char **name = wanted; *name; name++)
        if (!mv_is_among(g_strstrip(*name), "all default") && !g_strv_contains(asked->names, *name))
            mv_refuse("%s%s has no algorithm '%s'; it has %s", mv_collective_name(asked->collective),
                      asked->groups[0] ? " on an intercommunicator" : "", *name,
                      g_strjoinv(", ", (char **)asked->names));
    const char *const *listed = (const char *const *)wanted;
    for (int i = 0; asked->names[i]; i++) {
        bool is_named = g_strv_contains(listed, asked->names[i]) || g_strv_contains(listed, "all");
        if (is_named || g_strv_contains(listed, "default"))
            g_array_append_vals(algorithms, &(candidate){i, !is_named}, 1);
    }
    return algorithms;
}

static GArray *sizes_of(const question *asked) {
    const char *given = asked->options.sizes;
    if (asked->collective == MV_BARRIER && given && strcmp(given, "0") != 0)
        mv_refuse("a barrier carries no data; leave --sizes out");
    if (asked->collective == MV_BARRIER)
        return mv_sweep_of_sizes("--sizes", "0");
    return asked->measured && !given ? mv_measured_sizes(asked->measured)
                                     : mv_sweep_of_sizes("--sizes", given ? given : "8..16MiB");
}

static question question_in(char **words) {
    char *name = words[0] && words[0][0] != '-' ? *words++ : NULL;
    g_autofree char *names = mv_list_collectives();
    g_autofree char *usage = g_strdup_printf(
        USAGE "\n\nTimes a collective on a platform, with no program to write. It is one of %s.", names);
    question asked = {.options = mv_options_parse(MV_PREDICT, "predict", usage, words)};
    char **operands = asked.options.operands;
    asked.collective = collective_named(name ? name : *operands);
    if (!name) { /* flags may stand on both sides of it */
        memmove(operands, operands + 1, g_strv_length(operands) * sizeof *operands);
        asked.options = *operands ? mv_options_parse(MV_PREDICT, "predict", usage, words) : asked.options;
    }
    if (*asked.options.operands)
        mv_refuse("predict does not expect '%s'; " USAGE, *asked.options.operands);
    if (asked.options.inter)
        read_groups(&asked);
    asked.names = mv_algorithm_names(asked.collective, asked.groups[0] > 0);
    if (!asked.names[0])
        mv_refuse("%s cannot be predicted on an intercommunicator", mv_collective_name(asked.collective));
    if (asked.options.measured)
        asked.measured = mv_measured_read(asked.options.measured, mv_collective_name(asked.collective));
    asked.algorithms = algorithms_of(&asked);
    g_ptr_array_set_size(asked.options.algorithms, 0);
    asked.sizes = sizes_of(&asked);
    asked.rank_counts = rank_counts_of(&asked);
    mv_take_cluster_flags(&asked.options, g_array_index(asked.rank_counts, long, asked.rank_counts->len - 1));
    mv_take_limits(&asked.options);
    return asked;
}

/* The rows that one launch answers, in order. */
typedef struct answers {
    GPtrArray *rows;
    guint next;
    mv_findings findings;
} answers;

static void hear(void *context, const mv_field *field) {
    answers *heard = context;
    if (mv_findings_hear(&heard->findings, field) || heard->next == heard->rows->len)
        return;
    mv_row *row = heard->rows->pdata[heard->next];
    row->applies &= !mv_field_is(field, "inapplicable");
    row->selected |= mv_field_is(field, "selected");
    row->is_lower_bound |= mv_field_is(field, "lower-bound");
    row->has_bulk |= mv_field_is(field, "bulk");
    if (mv_field_is(field, "link"))
        row->link = g_intern_string(field->value);
    double *figure = mv_field_is(field, "seconds")        ? &row->seconds
                     : mv_field_is(field, "mean-seconds") ? &row->mean_seconds
                     : mv_field_is(field, "link-seconds") ? &row->link_seconds
                                                          : NULL;
    if (figure)
        memcpy(figure, field->value, sizeof *figure);
    heard->next += !row->applies || mv_field_is(field, "seconds");
}

/* A finding about memory speaks of a program, and there is none. */
static const char *cause_of_failure(const mv_findings *findings, bool analytic) {
    const mv_shown_finding *first = findings->all->len ? findings->all->pdata[0] : NULL;
    for (guint i = 0; first && i < first->notes->len; i++)
        if (strstr(first->notes->pdata[i], "--max-memory"))
            return analytic ? TOO_LARGE : TOO_LARGE " or --model analytic";
    return first ? first->message : "the simulation has ended early, perhaps for lack of memory";
}

static void ask_engine(const question *asked, const GString *simulation, mv_row *rows, bool analytic) {
    g_autoptr(GString) job = g_string_new(NULL);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autofree char *stub = mv_installed_path(MV_LIB_FROM_BIN "/mpiverse-predictor");
    mv_job_add(job, "stack-bytes", "%d", STACK_BYTES);
    mv_job_add(job, "first-group", "%ld", asked->groups[0]);
    mv_job_add(job, analytic ? "analytic" : "flow", "1");
    for (guint i = 0; i < asked->sizes->len * asked->algorithms->len; i++) {
        if (!rows[i].applies)
            continue;
        rows[i].is_lower_bound = false;
        g_ptr_array_add(open, &rows[i]);
        mv_job_add(job, "trial", "%d %d %ld %d", asked->collective,
                   g_array_index(asked->algorithms, candidate, i % asked->algorithms->len).algorithm, rows[i].bytes,
                   rows[i].is_optional);
    }
    if (open->len == 0)
        return;
    g_string_append_len(job, simulation->str, (gssize)simulation->len);
    answers heard = {open, 0, mv_findings_new()};
    g_autoptr(GArray) sections = g_array_new(FALSE, FALSE, sizeof(mv_job_section));
    g_array_append_vals(sections, &(mv_job_section){0, (char *[]){stub, NULL}, (char *[]){NULL}, stub, NULL}, 1);
    mv_launch(&(mv_launch_order){job, sections, NULL, hear, &heard, .checks = false});
    if (heard.next < open->len)
        mv_refuse("cannot predict %s on %ld ranks: %s", ((const mv_row *)open->pdata[heard.next])->algorithm,
                  rows->ranks, cause_of_failure(&heard.findings, analytic));
}

static const char *selector_of(const mv_options *options, const mv_platform_file *platform) {
    g_autoptr(GTree) settings = mv_cfg_merge(platform ? platform->configuration : NULL, options->configuration);
    if (!options->selector && g_tree_lookup(settings, "smpi/coll-selector"))
        return "smpi/coll-selector";
    const char *selector = options->selector ? options->selector : mv_calibrated_selector(options);
    if (!selector)
        return g_strcmp0(options->profile, "openmpi") == 0 ? "Open MPI" : "MPICH";
    const char *dash = strchr(selector, '-');
    g_autofree char *name = dash ? g_strconcat("Open MPI ", dash + 1, NULL) : g_strdup("MPICH");
    return g_intern_string(name);
}

static mv_basis basis_of(const question *asked, const mv_platform_file *platform) {
    const mv_options *options = &asked->options;
    const mv_calibration *calibration = mv_calibration_in_force(options);
    bool is_smpi = mv_asks_for_smpi(platform && !calibration ? platform->configuration : NULL, options->configuration);
    g_autoptr(GTree) settings = mv_cfg_merge(platform ? platform->configuration : NULL, options->configuration);
    is_smpi |= (platform && platform->needs_kernel) || g_tree_lookup(settings, "mpiverse/simgrid-kernel");
    bool is_usual = !is_smpi && !options->inter && g_strcmp0(options->model, "analytic") != 0;
    return (mv_basis){asked->collective, calibration != NULL,
                      is_usual && (!calibration || mv_calibration_has_pairs(calibration))};
}

static void require_outputs(const mv_options *options) {
    if (options->json)
        mv_require_writable("report", options->json);
    if (options->csv)
        mv_require_writable("table", options->csv);
    if (options->plot)
        mv_require_writable("plot", options->plot);
}

/* The analytic model runs in any case: it knows what applies, what is selected, and the load of each link. */
static void predict_for(question *asked, long ranks, mv_row *rows) {
    asked->options.ranks = ranks;
    mv_placement placement = mv_place(&asked->options);
    g_autoptr(GString) job = mv_job_for_simulation(&asked->options, &placement);
    if (!asked->selector) /* the inputs have now been read, for the first time */
        require_outputs(&asked->options);
    asked->selector = selector_of(&asked->options, placement.platform);
    asked->basis = basis_of(asked, placement.platform);
    for (guint i = 0; i < asked->sizes->len * asked->algorithms->len; i++) {
        candidate each = g_array_index(asked->algorithms, candidate, i % asked->algorithms->len);
        rows[i] = (mv_row){placement.host_of->len, g_array_index(asked->sizes, long, i / asked->algorithms->len),
                           asked->names[each.algorithm], .applies = true, .is_optional = each.is_optional};
    }
    ask_engine(asked, job, rows, true);
    if (g_strcmp0(asked->options.model, "analytic") == 0)
        return;
    if (rows->ranks > MANY_RANKS)
        mv_say("simulating the flows of %ld ranks may take long; --model analytic is much faster", rows->ranks);
    ask_engine(asked, job, rows, false);
}

static bool runs_along_ranks(const question *asked) {
    if (asked->options.along)
        return strcmp(asked->options.along, "ranks") == 0;
    return asked->collective == MV_BARRIER || (asked->sizes->len == 1 && asked->rank_counts->len > 1);
}

int mv_command_predict(char **words) {
    question asked = question_in(words);
    const mv_options *options = &asked.options;
    const struct {
        const char *path;
        void (*write)(const char *, const mv_prediction *);
    } files[] = {{options->json, mv_write_prediction_json},
                 {options->csv, mv_write_prediction_csv},
                 {options->plot, mv_write_prediction_plot}};
    if (options->plot &&
        g_regex_match_simple("\\.(png|pdf|jpe?g|eps)$", options->plot, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        mv_refuse("--plot writes SVG, so name the file .svg and not %s", options->plot);

    g_autofree char *platform =
        options->platform ? g_path_get_basename(options->platform) : g_strdup("the default cluster");
    g_autofree mv_row *rows = g_new0(mv_row, (size_t)asked.rank_counts->len * asked.sizes->len * asked.algorithms->len);
    mv_prediction prediction = {.collective = mv_collective_name(asked.collective),
                                .model = options->model ? options->model : "flow",
                                .platform = platform,
                                .groups = {asked.groups[0], asked.groups[1]},
                                .rank_counts = asked.rank_counts->len,
                                .sizes = asked.sizes->len,
                                .algorithms = asked.algorithms->len,
                                .rows = rows,
                                .runs_along_ranks = runs_along_ranks(&asked)};
    for (guint i = 0; i < asked.rank_counts->len; i++)
        predict_for(&asked, g_array_index(asked.rank_counts, long, i), mv_rows_at(&prediction, i, 0));
    prediction.selector = asked.selector;
    prediction.basis = asked.basis;
    mv_prediction_judge(&prediction);
    if (asked.measured)
        mv_add_measurements(&prediction, asked.measured);

    mv_print_prediction(stdout, &prediction);
    if (fflush(stdout) != 0)
        mv_refuse("cannot write the table: %s", g_strerror(errno));
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (files[i].path)
            files[i].write(files[i].path, &prediction);
    return MV_STATUS_FINE;
}
