/* Prints what groups and communicators are made of, for comparison with a real library. It needs five ranks. */
#include "tests/programs/scenario.h"

static void show_group(const char *name, MPI_Group group) {
    int count, ranks[8] = {0, 1, 2, 3, 4}, in_world[8] = {0};
    MPI_Group world;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &count);
    MPI_Group_translate_ranks(group, count, ranks, world, in_world);
    SAY("%s has %d: %d %d %d %d %d", name, count, in_world[0], in_world[1], in_world[2], in_world[3], in_world[4]);
    MPI_Group_free(&world);
    MPI_Group_free(&group);
}

static void show_and_free(const char *name, MPI_Comm comm) {
    int own, inter, likeness;
    MPI_Group group;
    if (comm == MPI_COMM_NULL) {
        SAY("%s is null", name);
        return;
    }
    MPI_Comm_rank(comm, &own);
    MPI_Comm_test_inter(comm, &inter);
    MPI_Comm_compare(comm, WORLD, &likeness);
    SAY("%s: rank %d, inter %d, likeness %d", name, own, inter, likeness);
    MPI_Comm_group(comm, &group);
    show_group(name, group);
    if (inter) {
        MPI_Comm_remote_group(comm, &group);
        show_group("its other side", group);
    }
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

static void groups(void) {
    MPI_Group world, some, ranged, made;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 3, (int[]){3, 0, 4}, &some);
    MPI_Group_range_incl(world, 1, (int[][3]){{4, 0, -2}}, &ranged);
    MPI_Group_union(some, ranged, &made);
    show_group("union", made);
    MPI_Group_intersection(ranged, some, &made);
    show_group("intersection", made);
    MPI_Group_difference(some, world, &made);
    assert(made == MPI_GROUP_EMPTY);
    MPI_Group_excl(some, 1, (int[]){1}, &made);
    show_group("excl", made);
    MPI_Group_range_excl(world, 2, (int[][3]){{0, 0, 1}, {2, 4, 2}}, &made);
    show_group("range_excl", made);
    show_group("incl", some);
    show_group("range_incl", ranged);
    MPI_Group_free(&world);
}

static void constructors(void) {
    MPI_Comm made;
    MPI_Group world, some;
    MPI_Comm_dup(WORLD, &made);
    show_and_free("dup", made);
    MPI_Comm_split(WORLD, rank == 2 ? MPI_UNDEFINED : rank % 2, -rank, &made);
    show_and_free("split", made);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, rank / 2 * -1, MPI_INFO_NULL, &made);
    show_and_free("split_type", made);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, rank < 3 ? (int[]){2, 0} : (int[]){3, 4}, &some);
    MPI_Comm_create(WORLD, some, &made);
    show_and_free("create", made);
    MPI_Group_free(&some);
    MPI_Group_free(&world);
}

static void across(MPI_Comm bridge, int roots_side) {
    int own, peers, data[3] = {10 * rank, 10 * rank + 1, 10 * rank + 2}, got[3] = {-1, -1, -1};
    MPI_Comm_rank(bridge, &own);
    MPI_Comm_remote_size(bridge, &peers);
    int root = rank % 2 != roots_side ? 1 : own == 1 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Scatter(data, 1, MPI_INT, got, 1, MPI_INT, root, bridge);
    SAY("scattered %d", got[0]);
    MPI_Gather(data, 1, MPI_INT, got, 1, MPI_INT, root, bridge);
    SAY("gathered %d %d %d from %d", got[0], got[1], got[2], peers);
    MPI_Bcast(data, 1, MPI_INT, root, bridge);
    SAY("broadcast %d", data[0]);
    if (own == 1) {
        MPI_Status status;
        MPI_Sendrecv_replace(data + 1, 1, MPI_INT, 1, 0, MPI_ANY_SOURCE, 0, bridge, &status);
        SAY("swapped %d with %d", data[1], status.MPI_SOURCE);
    }
}

static void intercommunicators(void) {
    MPI_Comm half, bridge, made;
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 1, WORLD, 3 - rank % 2, 9, &bridge);
    across(bridge, 0);
    across(bridge, 1);
    MPI_Intercomm_merge(bridge, rank % 2 == 0, &made);
    show_and_free("merge", made);
    MPI_Comm_dup(bridge, &made);
    show_and_free("dup", made);
    MPI_Comm_split(bridge, rank / 2, 0, &made);
    show_and_free("split", made);
    show_and_free("bridge", bridge);
    MPI_Comm_free(&half);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(groups), SCENARIO(constructors), SCENARIO(intercommunicators), {0}});
}
