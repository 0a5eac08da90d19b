/* What a translation between binary interfaces could get wrong. It is portable, and checks its own results on 3 ranks.
 */
#include "tests/programs/scenario.h"

#include <stdint.h>

enum { MANY = 40, STALE = 77 };

static void statuses(void) {
    MPI_Request requests[MANY];
    MPI_Status all[MANY], one = {.MPI_ERROR = STALE};
    int words[MANY], count, index, left = (rank + size - 1) % size;
    for (int i = 0; i < MANY; i++)
        MPI_Irecv(&words[i], 1, MPI_INT, i == 1 ? MPI_PROC_NULL : left, i == 0 ? MPI_ANY_TAG : i, WORLD, &requests[i]);
    for (int i = 0; i < MANY; i++)
        MPI_Send(&i, 1, MPI_INT, i == 1 ? MPI_PROC_NULL : (rank + 1) % size, i, WORLD);
    MPI_Wait(&requests[2], &one);
    assert(one.MPI_SOURCE == left && one.MPI_TAG == 2 && one.MPI_ERROR == STALE && requests[2] == MPI_REQUEST_NULL);
    MPI_Waitall(MANY, requests, all);
    assert(all[0].MPI_TAG == 0 && all[1].MPI_SOURCE == MPI_PROC_NULL && all[2].MPI_SOURCE == MPI_ANY_SOURCE);
    MPI_Get_count(&all[MANY - 1], MPI_INT, &count);
    assert(count == 1 && words[MANY - 1] == MANY - 1 && requests[MANY - 1] == MPI_REQUEST_NULL);
    MPI_Waitany(MANY, requests, &index, MPI_STATUS_IGNORE);
    assert(index == MPI_UNDEFINED);
    MPI_Fint in_fortran[sizeof one / sizeof(MPI_Fint)];
    MPI_Status_set_elements(&one, MPI_DOUBLE, 3);
    MPI_Status_c2f(&one, in_fortran);
    MPI_Status_f2c(in_fortran, &all[0]);
    MPI_Get_count(&all[0], MPI_BYTE, &count);
    assert(count == 24 && all[0].MPI_TAG == 2 && all[0].MPI_ERROR == STALE);
}

static void add_ints(void *in, void *inout, int *count, MPI_Datatype *type) {
    assert(*type == MPI_INT);
    for (int i = 0; i < *count; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static void collectives(void) {
    MPI_Op op;
    int sum = rank, sent[3] = {rank, rank, rank}, got[3], ones[3] = {1, 1, 1}, places[3] = {0, 4, 8};
    MPI_Datatype types[3] = {MPI_INT, MPI_INT, MPI_INT};
    MPI_Op_create(add_ints, 1, &op);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, WORLD);
    MPI_Op_free(&op);
    assert(sum == 3 && op == MPI_OP_NULL);
    MPI_Alltoallw(sent, ones, places, types, got, ones, places, types, WORLD);
    assert(got[0] == 0 && got[2] == 2);
    MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, got, ones, places, types, WORLD);
    assert(got[0] == rank && got[2] == rank);
    MPI_Comm line;
    int kind, below, above;
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
    MPI_Topo_test(line, &kind);
    MPI_Cart_shift(line, 0, 1, &below, &above);
    assert(kind == MPI_CART && below == (rank ? rank - 1 : MPI_PROC_NULL));
    MPI_Neighbor_alltoallw(sent, ones, (MPI_Aint[]){0, 4}, types, got, ones, (MPI_Aint[]){0, 4}, types, line);
    assert(rank == 0 || got[0] == rank - 1);
    MPI_Comm_compare(WORLD, MPI_Comm_f2c(MPI_Comm_c2f(line)), &kind);
    assert(kind == MPI_CONGRUENT && MPI_Type_f2c(MPI_Type_c2f(MPI_DOUBLE)) == MPI_DOUBLE);
    MPI_Comm_free(&line);
}

static void datatypes(void) {
    MPI_Datatype part, inner;
    int integers[8], combiner, counts[3];
    MPI_Type_create_darray(3, rank, 1, (int[]){9}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){MPI_DISTRIBUTE_DFLT_DARG},
                           &size, MPI_ORDER_FORTRAN, MPI_FLOAT, &part);
    MPI_Type_get_envelope(part, &counts[0], &counts[1], &counts[2], &combiner);
    MPI_Type_get_contents(part, 8, 0, 1, integers, NULL, &inner);
    assert(combiner == MPI_COMBINER_DARRAY && inner == MPI_FLOAT && integers[4] == MPI_DISTRIBUTE_CYCLIC);
    assert(integers[5] == MPI_DISTRIBUTE_DFLT_DARG && integers[7] == MPI_ORDER_FORTRAN);
    char name[MPI_MAX_OBJECT_NAME + 1] = {[MPI_MAX_OBJECT_NAME] = '!'}, long_name[200] = {0};
    MPI_Type_set_name(part, memset(long_name, 'x', sizeof long_name - 1));
    MPI_Type_get_name(part, name, &combiner);
    assert(combiner == MPI_MAX_OBJECT_NAME - 1 && name[MPI_MAX_OBJECT_NAME] == '!');
    MPI_Type_free(&part);
    assert(part == MPI_DATATYPE_NULL);
}

static int raised, deletions;

static void note_error(MPI_Comm *comm, int *code, ...) {
    assert(*comm == WORLD);
    raised = *code;
}

static void errors(void) {
    MPI_Errhandler handler;
    int added, length, flag, *last;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    int code = MPI_Bcast(&added, 1, MPI_INT, size, WORLD);
    assert(code == raised && class_of(code) == MPI_ERR_ROOT && code <= MPI_ERR_LASTCODE);
    MPI_Error_string(code, text, &length);
    assert(strstr(text, "root") && length == (int)strlen(text));
    MPI_Add_error_class(&added);
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, (void *)&last, &flag);
    MPI_Comm_call_errhandler(WORLD, added);
    assert(added > MPI_ERR_LASTCODE && *last >= added && raised == added);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static int count_deletion(MPI_Comm comm, int key, void *value, void *state) {
    deletions += comm == MPI_COMM_SELF && key != MPI_KEYVAL_INVALID && value == &raised && state == &deletions;
    return MPI_SUCCESS;
}

static void attributes(void) {
    MPI_Comm copy;
    int key, flag, *value;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &key, &deletions);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &raised);
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_get_attr(copy, key, (void *)&value, &flag);
    assert(flag && value == &raised);
    MPI_Comm_free(&copy);
    MPI_Comm_delete_attr(MPI_COMM_SELF, key);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_get_attr(WORLD, MPI_HOST, (void *)&value, &flag);
    assert(deletions == 1 && key == MPI_KEYVAL_INVALID && *value == MPI_PROC_NULL);
}

static int describe(void *state, MPI_Status *status) {
    status->MPI_SOURCE = MPI_PROC_NULL;
    status->MPI_TAG = *(int *)state;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 5);
}

static int release(void *state) {
    *(int *)state = 0;
    return MPI_SUCCESS;
}

static int refuse_to_cancel(void *state, int is_complete) {
    return state && !is_complete ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static void generalized_requests(void) {
    MPI_Request request;
    MPI_Status status;
    int state = 9, count;
    MPI_Grequest_start(describe, release, refuse_to_cancel, &state, &request);
    MPI_Cancel(&request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    assert(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == 9 && count == 5 && state == 0);
}

static void windows_and_files(void) {
    MPI_Win win;
    MPI_File file;
    int *base, *flavor, flag, mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, (void *)&base, &win);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, (void *)&flavor, &flag);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    assert(*flavor == MPI_WIN_FLAVOR_ALLOCATE && *base == (rank + size - 1) % size);
    MPI_Win_free(&win);
    assert(class_of(MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file)) == MPI_ERR_NO_SUCH_FILE);
    MPI_File_open(WORLD, "data", mode, MPI_INFO_NULL, &file);
    MPI_File_get_amode(MPI_File_f2c(MPI_File_c2f(file)), &flag);
    MPI_Status status;
    MPI_File_seek(file, 4L * rank, MPI_SEEK_SET);
    MPI_File_write_all(file, &rank, 1, MPI_INT, &status);
    MPI_File_close(&file);
    assert(flag == mode && file == MPI_FILE_NULL);
    MPI_Get_count(&status, MPI_INT, &flag);
    assert(flag == 1);
}

static void version(void) {
    int major, minor;
    MPI_Get_version(&major, &minor);
    assert(major == MPI_VERSION && minor == MPI_SUBVERSION);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(statuses),
                                     SCENARIO(collectives),
                                     SCENARIO(datatypes),
                                     SCENARIO(errors),
                                     SCENARIO(attributes),
                                     SCENARIO(generalized_requests),
                                     SCENARIO(windows_and_files),
                                     SCENARIO(version),
                                     {0}});
}
