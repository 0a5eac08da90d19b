/* The assertions among a communicator's hints. Rank 0 sends, and rank 1 receives. */
#include "tests/programs/scenario.h"

#define OVERTAKING "mpi_assert_allow_overtaking"

static MPI_Info hint(const char *key, const char *value) {
    static MPI_Info info = MPI_INFO_NULL;
    if (info != MPI_INFO_NULL)
        MPI_Info_free(&info);
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

/* In the way that the first argument names. */
static MPI_Comm with_hint(const char *key) {
    const char *way = arguments[0] ? arguments[0] : "set";
    MPI_Info info = hint(key, "true");
    MPI_Comm comm = WORLD;
    MPI_Request request;
    int other = 1 - rank;
    if (strcmp(way, "dup") == 0) {
        MPI_Comm_dup_with_info(WORLD, info, &comm); /* hinted */
    } else if (strcmp(way, "idup") == 0) {
        MPI_Comm_idup_with_info(WORLD, info, &comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (strcmp(way, "group") == 0) {
        MPI_Group group;
        MPI_Comm_group(WORLD, &group);
        MPI_Comm_create_from_group(group, "hints", info, MPI_ERRORS_ARE_FATAL, &comm);
    } else if (strcmp(way, "graph") == 0) {
        MPI_Dist_graph_create_adjacent(WORLD, 1, &other, (int[]){1}, 1, &other, (int[]){1}, info, 0, &comm);
    } else {
        MPI_Comm_set_info(WORLD, info);
    }
    if (strcmp(way, "inherited") == 0)
        MPI_Comm_dup(WORLD, &comm);
    if (strcmp(way, "withdrawn") == 0)
        MPI_Comm_set_info(WORLD, hint(key, "false"));
    return comm;
}

static void send_numbers(MPI_Comm comm, int count) {
    for (int i = 0; rank == 0 && i < count; i++)
        MPI_Send(&i, 1, MPI_INT, 1, 0, comm); /* numbered */
}

static void relies_on_order(void) {
    MPI_Comm comm = with_hint(OVERTAKING);
    send_numbers(comm, 2);
    for (int i = 0, value; rank == 1 && i < 2; i++) {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE); /* overtaken */
        assert(value == i);
    }
}

static void waits_for_its_first_receive(void) {
    MPI_Comm comm = with_hint(OVERTAKING);
    MPI_Request requests[2];
    int values[2];
    send_numbers(comm, 1);
    if (rank == 1) {
        for (int i = 0; i < 2; i++)
            MPI_Irecv(&values[i], 1, MPI_INT, 0, 0, comm, &requests[i]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        MPI_Cancel(&requests[1]);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    }
}

static void takes_four_in_any_order(void) {
    MPI_Comm comm = with_hint(OVERTAKING);
    MPI_Request requests[4];
    int values[4];
    send_numbers(comm, 4);
    if (rank == 1) {
        for (int i = 0; i < 4; i++)
            MPI_Irecv(&values[i], 1, MPI_INT, 0, 0, comm, &requests[i]);
        for (int i = 0; i < 4; i++)
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        assert(values[0] + values[1] + values[2] + values[3] == 6);
    }
}

static void takes_many_that_are_alike(void) {
    enum { MANY = 50 };
    MPI_Comm comm = with_hint(OVERTAKING);
    MPI_Request requests[MANY];
    MPI_Status statuses[MANY];
    int values[MANY] = {0};
    for (int i = 0; i < MANY; i++) {
        if (rank == 0)
            MPI_Isend(&values[i], 1, MPI_INT, 1, 0, comm, &requests[i]);
        else
            MPI_Irecv(&values[i], 1, MPI_INT, 0, 0, comm, &requests[i]);
    }
    MPI_Waitall(MANY, requests, statuses);
}

static void probes_for_each_length(void) {
    MPI_Comm comm = with_hint(OVERTAKING);
    MPI_Status status;
    int values[3] = {0};
    for (int count = 1, found; count <= 3; count++) {
        if (rank == 0) {
            MPI_Send(values, count, MPI_INT, 1, 0, comm);
            continue;
        }
        MPI_Probe(0, 0, comm, &status);
        MPI_Get_count(&status, MPI_INT, &found);
        MPI_Recv(values, found, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
    }
}

static void receives_too_little(void) {
    MPI_Comm comm = with_hint("mpi_assert_exact_length");
    int values[2];
    send_numbers(comm, 1);
    if (rank == 1)
        MPI_Recv(values, 2, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE); /* too long */
}

static void starts_a_wildcard_after_the_hint(void) {
    MPI_Request request;
    int value;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Recv_init(&value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &request);
    send_numbers(with_hint("mpi_assert_no_any_tag"), 1);
    if (rank == 1)
        MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

/* With a second argument it relies on their order. */
static void sends_ready(void) {
    MPI_Comm comm = with_hint(OVERTAKING);
    MPI_Request request = MPI_REQUEST_NULL;
    int values[2] = {0, 1};
    if (rank == 1)
        MPI_Irecv(values, 1, MPI_INT, 0, 0, comm, &request);
    MPI_Barrier(comm);
    if (rank == 0) {
        MPI_Rsend(values, 1, MPI_INT, 1, 0, comm);
        MPI_Send(values + 1, 1, MPI_INT, 1, 0, comm);
    } else {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Recv(values + 1, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        assert(!arguments[1] || values[0] == 0);
    }
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(relies_on_order),
                                     SCENARIO(waits_for_its_first_receive),
                                     SCENARIO(takes_four_in_any_order),
                                     SCENARIO(takes_many_that_are_alike),
                                     SCENARIO(probes_for_each_length),
                                     SCENARIO(receives_too_little),
                                     SCENARIO(sends_ready),
                                     SCENARIO(starts_a_wildcard_after_the_hint),
                                     {0}});
}
