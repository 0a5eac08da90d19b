#include "runtime/rank_variables.h"

#include "base/text.h"
#include "host/process.h"
#include "host/scripts/python_frames.h"
#include "mpi_model/machine.h"
#include "mpi_model/world.h"

#include <stdlib.h>
#include <string.h>

typedef enum quantity { RANK, SIZE, UNIVERSE, RANK_ON_NODE, SIZE_ON_NODE } quantity;

typedef struct variable {
    const char *name;
    mv_interface of;
    quantity holds;
} variable;

static const variable variables[] = {
    {"PMI_RANK", MV_MPICH, RANK},
    {"PMI_SIZE", MV_MPICH, SIZE},
    {"MPI_LOCALRANKID", MV_MPICH, RANK_ON_NODE},
    {"MPI_LOCALNRANKS", MV_MPICH, SIZE_ON_NODE},
    {"PMIX_RANK", MV_OPEN_MPI, RANK},
    {"OMPI_COMM_WORLD_RANK", MV_OPEN_MPI, RANK},
    {"OMPI_COMM_WORLD_SIZE", MV_OPEN_MPI, SIZE},
    {"OMPI_UNIVERSE_SIZE", MV_OPEN_MPI, UNIVERSE},
    {"OMPI_COMM_WORLD_LOCAL_RANK", MV_OPEN_MPI, RANK_ON_NODE},
    {"OMPI_COMM_WORLD_NODE_RANK", MV_OPEN_MPI, RANK_ON_NODE},
    {"OMPI_COMM_WORLD_LOCAL_SIZE", MV_OPEN_MPI, SIZE_ON_NODE},
};

static mv_interface launcher;

void mv_rank_variables_prepare(mv_interface interface) {
    launcher = interface == MV_STANDARD_ABI ? MV_MPICH : interface;
}

static int *take_census(const mv_cohort *cohort) {
    int nodes = 0;
    for (int i = 0; i < cohort->size; i++)
        nodes = MV_MAX(nodes, mv_node_of(cohort->first + i) + 1);
    int *census = MV_NEW_ARRAY(int, cohort->size + nodes);
    for (int i = 0; i < cohort->size; i++)
        census[i] = census[cohort->size + mv_node_of(cohort->first + i)]++;
    return census;
}

static int value_of(quantity asked, int id) {
    mv_cohort *cohort = mv_world.ranks[id].cohort;
    if (asked < RANK_ON_NODE)
        return asked == RANK ? id - cohort->first : asked == SIZE ? cohort->size : mv_world.setup.universe;
    cohort->census = cohort->census ? cohort->census : take_census(cohort);
    return cohort->census[asked == RANK_ON_NODE ? id - cohort->first : cohort->size + mv_node_of(id)];
}

static bool is_provided(const variable *each) {
    return launcher == MV_NO_INTERFACE || launcher == each->of;
}

static void set_if_lacking(const variable *each) {
    if (!MV_REAL(getenv)(each->name))
        putenv(mv_format("%s=%d", each->name, value_of(each->holds, mv_running->id)));
}

MV_EXPORT char *getenv(const char *name) {
    for (const variable *each = variables; mv_running && each < variables + MV_COUNT_OF(variables); each++) {
        if (strcmp(each->name, name) != 0 || !is_provided(each))
            continue;
        if (each->holds >= RANK_ON_NODE)
            mv_node_shown(mv_running->id);
        set_if_lacking(each);
    }
    return MV_REAL(getenv)(name);
}

void mv_set_rank_variables_for_script(void) {
    for (const variable *each = variables; mv_python && each < variables + MV_COUNT_OF(variables); each++)
        if (is_provided(each))
            set_if_lacking(each);
}
