#include "cli/simulation/algorithm_options.h"

#include "launch/job.h"
#include "support/diagnostics.h"
#include "wire/algorithms.h"

#include <string.h>

enum { MOST_SYNONYMS = 12, MOST_LACKING = 12 };

/* SMPI 3.32's names of algorithms: those that one of ours serves, and the rest. */
static const struct {
    struct {
        const char *name;
        mv_method method;
    } synonyms[MOST_SYNONYMS + 1];
    const char *lacking[MOST_LACKING + 1];
} smpi_names[MV_COLLECTIVES] = {
    [MV_SCATTER] = {{{"ompi_basic_linear", MV_LINEAR},
                     {"ompi_linear_nb", MV_LINEAR_NONBLOCKING},
                     {"ompi_binomial", MV_BINOMIAL},
                     {"mvapich2_two_level_direct", MV_TWO_LEVEL}},
                    {"mvapich2_two_level_binomial"}},
    [MV_BCAST] = {{{"binomial_tree", MV_BINOMIAL},
                   {"flattree", MV_LINEAR_NONBLOCKING},
                   {"NTSL", MV_PIPELINE},
                   {"NTSL_Isend", MV_PIPELINE},
                   {"ompi_pipeline", MV_PIPELINE},
                   {"scatter_LR_allgather", MV_SCATTER_RING},
                   {"scatter_rdb_allgather", MV_SCATTER_DOUBLING},
                   {"SMP_binomial", MV_TWO_LEVEL}},
                  {"arrival_pattern_aware", "arrival_pattern_aware_wait", "arrival_scatter", "flattree_pipeline",
                   "NTSB", "SMP_binary", "SMP_linear", "ompi_split_bintree", "mvapich2_inter_node",
                   "mvapich2_intra_node", "mvapich2_knomial_intra_node"}},
    [MV_GATHER] = {{{"ompi_basic_linear", MV_LINEAR},
                    {"ompi_binomial", MV_BINOMIAL},
                    {"ompi_linear_sync", MV_LINEAR_SYNC}},
                   {"mvapich2_two_level"}},
    [MV_REDUCE] = {{{"flat_tree", MV_LINEAR},
                    {"ompi_basic_linear", MV_LINEAR},
                    {"ompi_binomial", MV_BINOMIAL},
                    {"ompi_binary", MV_BINARY},
                    {"ompi_in_order_binary", MV_IN_ORDER_BINARY},
                    {"ompi_chain", MV_CHAIN},
                    {"ompi_pipeline", MV_PIPELINE},
                    {"NTSL", MV_PIPELINE},
                    {"scatter_gather", MV_RABENSEIFNER},
                    {"rab", MV_RABENSEIFNER},
                    {"mvapich2_two_level", MV_TWO_LEVEL}},
                   {"arrival_pattern_aware", "mvapich2_knomial"}},
    [MV_ALLREDUCE] = {{{"redbcast", MV_REDUCE_BCAST},
                       {"rdb", MV_RECURSIVE_DOUBLING},
                       {"rab", MV_RABENSEIFNER},
                       {"rab_rdb", MV_RABENSEIFNER},
                       {"mvapich2_rs", MV_RABENSEIFNER},
                       {"lr", MV_RING},
                       {"ompi_ring_segmented", MV_RING},
                       {"smp_rdb", MV_TWO_LEVEL},
                       {"mvapich2_two_level", MV_TWO_LEVEL}},
                      {"rab1", "rab2", "smp_binomial", "smp_binomial_pipeline", "smp_rsag", "smp_rsag_lr",
                       "smp_rsag_rab"}},
    [MV_ALLGATHER] = {{{"spreading_simple", MV_LINEAR_NONBLOCKING},
                       {"rdb", MV_RECURSIVE_DOUBLING},
                       {"NTSLR", MV_RING},
                       {"NTSLR_NB", MV_RING},
                       {"ompi_neighborexchange", MV_NEIGHBOR}},
                      {"2dmesh", "3dmesh", "GB", "loosely_lr", "pair", "rhv", "SMP_NTS", "smp_simple", "mvapich2_smp"}},
    [MV_ALLTOALL] = {{{"basic_linear", MV_LINEAR_NONBLOCKING},
                      {"mvapich2_scatter_dest", MV_SCATTERED},
                      {"pair", MV_PAIRWISE},
                      {"ring", MV_SHIFT}},
                     {"2dmesh", "3dmesh", "pair_rma", "pair_light_barrier", "pair_mpi_barrier", "pair_one_barrier",
                      "rdb", "ring_light_barrier", "ring_mpi_barrier", "ring_one_barrier"}},
    [MV_BARRIER] = {{{"ompi_basic_linear", MV_LINEAR_NONBLOCKING},
                     {"ompi_tree", MV_BINOMIAL},
                     {"ompi_recursivedoubling", MV_RECURSIVE_DOUBLING},
                     {"ompi_two_procs", MV_RECURSIVE_DOUBLING},
                     {"mvapich2_pair", MV_RECURSIVE_DOUBLING},
                     {"ompi_bruck", MV_BRUCK},
                     {"mpich_smp", MV_TWO_LEVEL}},
                    {"ompi_doublering"}},
    [MV_REDUCE_SCATTER] = {{{"mpich_rdb", MV_RECURSIVE_DOUBLING},
                            {"ompi_basic_recursivehalving", MV_RECURSIVE_HALVING},
                            {"ompi_butterfly", MV_BUTTERFLY},
                            {"mpich_noncomm", MV_BUTTERFLY},
                            {"ompi_ring", MV_RING},
                            {"mpich_pair", MV_SHIFT}},
                           {NULL}},
    [MV_ALLGATHERV] = {{{"GB", MV_GATHER_BCAST},
                        {"mpich_rdb", MV_RECURSIVE_DOUBLING},
                        {"ompi_bruck", MV_BRUCK},
                        {"mpich_ring", MV_RING},
                        {"ompi_neighborexchange", MV_NEIGHBOR}},
                       {"pair"}},
    [MV_ALLTOALLV] = {{{"ompi_basic_linear", MV_LINEAR_NONBLOCKING}, {"pair", MV_PAIRWISE}, {"ring", MV_SHIFT}},
                      {"bruck", "pair_light_barrier", "pair_mpi_barrier", "pair_one_barrier", "ring_light_barrier",
                       "ring_mpi_barrier", "ring_one_barrier"}},
};

static const char *const lacking_selectors[] = {"mvapich2", "impi", "automatic", NULL};
#define SELECTORS "mpich, ompi, default"

static bool is_algorithm(mv_collective collective, const char *name) {
    return mv_algorithm_named(collective, false, name) >= 0 || mv_algorithm_named(collective, true, name) >= 0;
}

static char *list_algorithms(mv_collective collective) {
    GString *list = g_string_new(NULL);
    for (int inter = 0; inter < 2; inter++)
        for (const char *const *name = mv_algorithm_names(collective, inter); *name; name++)
            if (!inter || mv_algorithm_named(collective, false, *name) < 0)
                g_string_append_printf(list, "%s%s", list->len ? ", " : "", *name);
    return g_string_free(list, FALSE);
}

char *mv_list_collectives(void) {
    GString *list = g_string_new(NULL);
    for (mv_collective collective = 0; collective < MV_COLLECTIVES; collective++)
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", mv_collective_name(collective));
    return g_string_free(list, FALSE);
}

static char *list_synonyms(mv_collective collective) {
    GString *list = g_string_new(SELECTORS);
    for (int i = 0; smpi_names[collective].synonyms[i].name; i++)
        g_string_append_printf(list, ", %s", smpi_names[collective].synonyms[i].name);
    return g_string_free(list, FALSE);
}

void mv_job_force_algorithms(GString *job, const GPtrArray *choices) {
    for (guint i = 0; i < choices->len; i++) {
        const char *choice = choices->pdata[i];
        g_auto(GStrv) parts = g_strsplit(choice, "=", 2);
        mv_collective collective = g_strv_length(parts) == 2 ? mv_collective_named(parts[0]) : MV_COLLECTIVES;
        if (collective == MV_COLLECTIVES)
            mv_refuse("--algorithm takes COLLECTIVE=NAME, not '%s'; the collectives are %s", choice,
                      mv_list_collectives());
        if (!is_algorithm(collective, parts[1]))
            mv_refuse("--algorithm: %s has no algorithm '%s'; it has %s", parts[0], parts[1],
                      list_algorithms(collective));
        mv_job_add(job, parts[0], "%s", parts[1]);
    }
}

static void warn_of_lack(const mv_cfg *setting) {
    mv_warn("the option %s:%s is not supported, and has no effect", setting->key, setting->value);
}

static void honour_selector(GString *job, const mv_cfg *setting) {
    const char *value = setting->value;
    if (mv_selector_named(value) != MV_AS_PROFILE)
        mv_job_add(job, "selector", "%s", value);
    else if (g_strv_contains(lacking_selectors, value))
        warn_of_lack(setting);
    else
        mv_refuse("%s takes one of " SELECTORS ", not '%s'", setting->where, value);
}

static const char *own_name_of(mv_collective collective, const char *name) {
    for (int i = 0; smpi_names[collective].synonyms[i].name; i++)
        if (strcmp(smpi_names[collective].synonyms[i].name, name) == 0)
            return mv_method_name(smpi_names[collective].synonyms[i].method);
    return name;
}

static void honour_algorithm(GString *job, mv_collective collective, const mv_cfg *setting) {
    const char *name = own_name_of(collective, setting->value);
    if (is_algorithm(collective, name) || mv_selector_named(name) != MV_AS_PROFILE)
        mv_job_add(job, mv_collective_name(collective), "%s", name);
    else if (g_strv_contains(lacking_selectors, name) || g_strv_contains(smpi_names[collective].lacking, name))
        warn_of_lack(setting);
    else
        mv_refuse("%s takes one of %s, %s, not '%s'", setting->where, list_algorithms(collective),
                  list_synonyms(collective), name);
}

bool mv_honour_algorithm_option(GString *job, const mv_cfg *setting) {
    const char *key = setting->key;
    if (!g_str_has_prefix(key, "smpi/"))
        return false;
    mv_collective collective = mv_collective_named(key + strlen("smpi/"));
    if (strcmp(key, "smpi/coll-selector") == 0)
        honour_selector(job, setting);
    else if (collective != MV_COLLECTIVES)
        honour_algorithm(job, collective, setting);
    else
        return false;
    return true;
}
