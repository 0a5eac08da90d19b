/* Sessions, and the constructors of communicators that need no blocking collective on a parent. */
#include "scenario.h"

static MPI_Session session;
static MPI_Group everyone;

static int sum_of_ranks(MPI_Comm comm) {
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    return sum;
}

static void open_session(void) {
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &everyone);
    MPI_Group_rank(everyone, &rank);
    MPI_Group_size(everyone, &size);
}

static void close_session(void) {
    MPI_Group_free(&everyone);
    MPI_Session_finalize(&session);
}

static void use_a_session(void) {
    MPI_Comm comm;
    open_session();
    MPI_Comm_create_from_group(everyone, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    SAY("sum %d", sum_of_ranks(comm));
    MPI_Comm_free(&comm);
    close_session();
}

static MPI_Group pair(int first, int second) {
    MPI_Group group;
    MPI_Group_incl(everyone, 2, (int[]){first, second}, &group);
    return group;
}

/* Rank 1 is in both groups, which have one tag; rank 3 is in neither. */
static void overlapping_groups(void) {
    for (int first = 0; first < 2; first++) {
        MPI_Group group = pair(first + 1, first);
        MPI_Comm comm;
        int place;
        MPI_Comm_create_group(WORLD, group, 9, &comm);
        MPI_Group_free(&group);
        assert((comm != MPI_COMM_NULL) == (rank == first || rank == first + 1));
        if (comm == MPI_COMM_NULL)
            continue;
        MPI_Comm_rank(comm, &place);
        assert(place == (rank == first) && sum_of_ranks(comm) == 2 * first + 1);
        MPI_Comm_free(&comm);
    }
}

/* The duplicate of an intercommunicator is started before a message that the other ranks wait for first. */
static void between_groups(void) {
    MPI_Group own = pair(rank % 2, rank % 2 + 2), other = pair(!(rank % 2), !(rank % 2) + 2);
    MPI_Comm inter, twin;
    MPI_Request request;
    MPI_Intercomm_create_from_groups(own, 1, other, 1, "bridge", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &inter);
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
    MPI_Comm_idup(inter, &twin, &request);
    if (rank == 0)
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, inter);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    assert(sum_of_ranks(twin) == (rank % 2 ? 2 : 4));
    MPI_Comm_free(&inter);
    MPI_Comm_disconnect(&twin);
    MPI_Group_free(&own);
    MPI_Group_free(&other);
}

static void keeps_the_topology(void) {
    MPI_Comm ring, twin;
    MPI_Request request;
    int kind;
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    MPI_Comm_idup(ring, &twin, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Topo_test(twin, &kind);
    assert(kind == MPI_CART);
    MPI_Comm_free(&ring);
    MPI_Comm_free(&twin);
}

static void constructors(void) {
    MPI_Comm_group(WORLD, &everyone);
    overlapping_groups();
    between_groups();
    keeps_the_topology();
    MPI_Group_free(&everyone);
    use_a_session();
}

static int size_of_split(int type, const char *resource) {
    MPI_Info info;
    MPI_Comm comm;
    int members = 0;
    MPI_Info_create(&info);
    if (resource)
        MPI_Info_set(info, "mpi_hw_resource_type", resource);
    MPI_Comm_split_type(WORLD, type, 0, info, &comm);
    MPI_Info_free(&info);
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_size(comm, &members);
        MPI_Comm_free(&comm);
    }
    return members;
}

static void by_hardware(void) {
    int shared = size_of_split(MPI_COMM_TYPE_HW_GUIDED, "mpi_shared_memory");
    int unknown = size_of_split(MPI_COMM_TYPE_HW_GUIDED, "abacus");
    SAY("%d %d %d", shared, unknown, size_of_split(MPI_COMM_TYPE_HW_UNGUIDED, NULL));
}

/* Rank 0 gives MPI_UNDEFINED, which goes with any. */
static void split_types_differ(void) {
    MPI_Comm comm;
    int split_type = rank == 0 ? MPI_UNDEFINED : rank < 3 ? MPI_COMM_TYPE_SHARED : MPI_COMM_TYPE_HW_UNGUIDED;
    MPI_Comm_split_type(WORLD, split_type, 0, MPI_INFO_NULL, &comm);
    if (comm != MPI_COMM_NULL)
        MPI_Comm_free(&comm);
}

/* From three ranks on, the even ones disagree. */
static void highs_differ(void) {
    MPI_Comm half, both, merged;
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, !(rank % 2), 0, &both);
    MPI_Intercomm_merge(both, rank, &merged);
    MPI_Comm_free(&half);
    MPI_Comm_free(&both);
    MPI_Comm_free(&merged);
}

static void tags_differ(void) {
    MPI_Comm comm;
    MPI_Comm_group(WORLD, &everyone);
    MPI_Comm_create_group(WORLD, everyone, rank, &comm);
}

static void groups_differ(void) {
    MPI_Comm comm;
    MPI_Comm_group(WORLD, &everyone);
    MPI_Comm_create(WORLD, pair(rank, !rank), &comm);
}

static void uses_a_duplicate_early(void) {
    MPI_Comm twin;
    MPI_Request request;
    MPI_Comm_idup(WORLD, &twin, &request);
    MPI_Barrier(twin);
}

static void survives_a_death(void) {
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_group(WORLD, &everyone);
    int code = MPI_Comm_create_group(WORLD, everyone, 0, &comm);
    assert(code == MPI_SUCCESS || (class_of(code) == MPIX_ERR_PROC_FAILED && comm == MPI_COMM_NULL));
    if (comm != MPI_COMM_NULL)
        MPI_Comm_free(&comm);
    MPI_Comm_idup(WORLD, &comm, &request);
    code = MPI_Wait(&request, MPI_STATUS_IGNORE);
    assert(code == MPI_SUCCESS || class_of(code) == MPIX_ERR_PROC_FAILED);
    if (comm != MPI_COMM_NULL)
        MPI_Comm_free(&comm);
    MPI_Group_free(&everyone);
}

static int raised;

static void remember(MPI_Session *handle, int *code, ...) {
    raised = *handle == session ? class_of(*code) : -1;
}

/* The handler and the info object are made before MPI starts, and freed after it has ended. */
static void without_init(void) {
    MPI_Errhandler handler;
    MPI_Info info, used;
    char text[32];
    int flag, room = sizeof text;
    MPI_Session_create_errhandler(remember, &handler);
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Session_init(info, handler, &session);
    MPI_Initialized(&flag);
    assert(!flag);
    MPI_Session_get_info(session, &used);
    MPI_Info_get_string(used, "thread_level", &room, text, &flag);
    assert(strcmp(text, "MPI_THREAD_FUNNELED") == 0);
    assert(MPI_Group_from_session_pset(session, "mpi://MOON", &everyone) != MPI_SUCCESS && raised == MPI_ERR_ARG);
    MPI_Session_finalize(&session);
    use_a_session();
    MPI_Errhandler_free(&handler);
    MPI_Info_free(&info);
    MPI_Info_free(&used);
}

static void outlasts_the_world(void) {
    MPI_Comm comm;
    open_session();
    MPI_Init(NULL, NULL);
    MPI_Comm_create_from_group(everyone, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Finalize();
    SAY("sum %d", sum_of_ranks(comm));
    MPI_Comm_free(&comm);
    close_session();
}

static void needs_the_world(void) {
    open_session();
    MPI_Barrier(WORLD);
}

static void calls_too_late(void) {
    open_session();
    close_session();
    MPI_Group_size(MPI_GROUP_EMPTY, &size);
}

int main(int argc, char **argv) {
    static const scenario by_themselves[] = {SCENARIO(without_init),   SCENARIO(outlasts_the_world),
                                             SCENARIO(open_session),   SCENARIO(needs_the_world),
                                             SCENARIO(calls_too_late), {0}};
    for (const scenario *each = by_themselves; argc > 1 && each->name; each++) {
        if (strcmp(argv[1], each->name) == 0) {
            each->run();
            return 0;
        }
    }
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(constructors),
                                     SCENARIO(by_hardware),
                                     SCENARIO(split_types_differ),
                                     SCENARIO(highs_differ),
                                     SCENARIO(tags_differ),
                                     SCENARIO(groups_differ),
                                     SCENARIO(uses_a_duplicate_early),
                                     SCENARIO(survives_a_death),
                                     {0}});
}
