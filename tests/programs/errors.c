/* Errors that the program takes itself. It needs two ranks. */
#include "tests/programs/scenario.h"

#include <unistd.h>

static int names_only;

/* Real libraries agree on the class. Only mpiverse is held to naming the argument. */
static void expect(int code, int error_class, const char *argument) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    SAY("%s: class %d", argument, class_of(code));
    assert(class_of(code) == error_class && length > 0);
    assert(!names_only || strstr(text, argument));
}

static void bad_arguments(void) {
    int value = 0, other = 0;
    MPI_Datatype raw, predefined = MPI_INT;
    MPI_Comm world = WORLD;
    MPI_Group group, made;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Type_contiguous(1, MPI_INT, &raw);
    MPI_Comm_group(WORLD, &group);
    expect(MPI_Send(&value, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT, "count");
    expect(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "buf");
    expect(MPI_Send(&value, 1, raw, 0, 0, WORLD), MPI_ERR_TYPE, "datatype");
    expect(MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE, "datatype");
    expect(MPI_Send(&value, 1, MPI_INT, size, 0, WORLD), MPI_ERR_RANK, "dest");
    expect(MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG, "tag");
    expect(MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM, "comm");
    expect(MPI_Recv(&value, 1, MPI_INT, -7, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_RANK, "source");
    expect(MPI_Bsend(&value, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "buffer");
    expect(MPI_Bcast(&value, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT, "root");
    expect(MPI_Allreduce(&value, &other, 1, MPI_FLOAT, MPI_BAND, WORLD), MPI_ERR_OP, "op");
    expect(MPI_Allreduce(&value, &value, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER, "sendbuf");
    expect(MPI_Comm_rank(WORLD, NULL), MPI_ERR_ARG, "rank");
    expect(MPI_Comm_free(&world), MPI_ERR_COMM, "comm");
    expect(MPI_Type_free(&predefined), MPI_ERR_TYPE, "datatype");
    expect(MPI_Type_vector(-1, 1, 1, MPI_INT, &predefined), MPI_ERR_COUNT, "count");
    expect(MPI_Group_incl(group, 1, &size, &made), MPI_ERR_RANK, "ranks");
    MPI_Group_free(&group);
    MPI_Type_free(&raw);
}

static int handled;

static void count_error(MPI_Comm *comm, int *code, ...) {
    SAY("handler: world %d, class %d", *comm == WORLD, class_of(*code));
    handled++;
}

static void own_handler(void) {
    MPI_Errhandler made, got;
    MPI_Comm child;
    MPI_Comm_create_errhandler(count_error, &made);
    MPI_Comm_set_errhandler(WORLD, made);
    MPI_Errhandler_free(&made);
    MPI_Comm_dup(WORLD, &child);
    MPI_Comm_get_errhandler(child, &got);
    MPI_Errhandler_free(&got);
    assert(class_of(MPI_Barrier(child)) == MPI_SUCCESS &&
           class_of(MPI_Send(&size, 1, MPI_INT, 0, -5, child)) == MPI_ERR_TAG);
    assert(MPI_Comm_call_errhandler(WORLD, MPI_ERR_OTHER) == MPI_SUCCESS && handled == 2);
    MPI_Comm_free(&child);
}

/* Three receives, of which the second is truncated and the third late. */
static void truncated_in_the_middle(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int call = 0; call < 3; call++) {
        int data[3] = {0}, indices[3], count = 3, flag = -1, result = MPI_SUCCESS;
        MPI_Request requests[3];
        MPI_Status statuses[3];
        for (int i = 0; i < 3; i++) {
            if (rank == 0)
                MPI_Irecv(&data[i], 1, MPI_INT, 1, i, WORLD, &requests[i]);
            else if (i < 2)
                MPI_Ssend(data, 1 + i, MPI_INT, 0, i, WORLD);
        }
        MPI_Barrier(WORLD);
        if (rank == 1) {
            usleep(300000);
            MPI_Send(data, 1, MPI_INT, 0, 2, WORLD);
            continue;
        }
        while (result == MPI_SUCCESS)
            result = call == 0   ? MPI_Waitall(3, requests, statuses)
                     : call == 1 ? MPI_Testall(3, requests, &flag, statuses)
                                 : MPI_Waitsome(3, requests, &count, indices, statuses);
        SAY("call %d: class %d, flag %d, count %d", call, class_of(result), flag, count);
        for (int i = 0; i < count; i++)
            SAY("status %d: class %d, live %d", i, class_of(statuses[i].MPI_ERROR), requests[i] != MPI_REQUEST_NULL);
        MPI_Waitall(3, requests, statuses);
    }
}

/* Real libraries crash on these, or do not notice. */
static void bad_requests(void) {
    int value = 0;
    MPI_Request requests[2], stale;
    MPI_Status statuses[2];
    names_only = 1;
    bad_arguments();
    expect(MPI_Comm_remote_size(WORLD, &value), MPI_ERR_COMM, "comm must be an intercommunicator");
    MPI_Isend(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    stale = requests[1] = requests[0];
    expect(MPI_Waitall(2, requests, statuses), MPI_ERR_REQUEST, "array_of_requests[0] and [1]");
    MPI_Mprobe(0, 0, MPI_COMM_SELF, &requests[1], MPI_STATUS_IGNORE);
    expect(MPI_Waitall(2, requests, statuses), MPI_ERR_REQUEST, "array_of_requests[1] is a message");
    MPI_Mrecv(&value, 1, MPI_INT, &requests[1], MPI_STATUS_IGNORE);
    assert(MPI_Waitall(2, requests, statuses) == MPI_SUCCESS);
    expect(MPI_Wait(&stale, statuses), MPI_ERR_REQUEST, "request has been completed");
}

static void ignore_error(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
}

static MPI_Datatype reduced_type;

static void expect_reduced_type(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count;
    assert(*type == reduced_type);
}

/* The program frees a handle while MPI still holds the object, and later gets it back. */
static void handles_come_back_the_same(void) {
    MPI_Errhandler handler, freed;
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(ignore_error, &handler);
    MPI_Comm_set_errhandler(comm, freed = handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_get_errhandler(comm, &handler);
    assert(handler == freed);
    MPI_Errhandler_free(&handler);

    int value = 0;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Request request;
    MPI_Op_create(expect_reduced_type, 1, &op);
    MPI_Type_dup(MPI_INT, &type);
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, reduced_type = type, op, comm, &request);
    MPI_Type_free(&type);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Op_free(&op);
    MPI_Comm_free(&comm);
}

static void portable(void) {
    handles_come_back_the_same();
    bad_arguments();
    own_handler();
    truncated_in_the_middle();
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv, (scenario[]){SCENARIO(portable), SCENARIO(bad_requests), {0}});
}
