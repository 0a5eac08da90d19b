/* The tool interface, and calls of MPI 4.1, which mpi.h does not declare. */
#include "scenario.h"

#define AUTOMATIC ((void *)-2)

int MPI_Comm_attach_buffer(MPI_Comm comm, void *buffer, int bytes);
int MPI_Comm_detach_buffer(MPI_Comm comm, void *buffer, int *bytes);
int MPI_Comm_flush_buffer(MPI_Comm comm);
int MPI_Buffer_iflush(MPI_Request *request);
int MPI_Request_get_status_all(int count, const MPI_Request requests[], int *flag, MPI_Status *statuses);
int MPI_Request_get_status_any(int count, const MPI_Request requests[], int *index, int *flag, MPI_Status *status);
int MPI_Remove_error_class(int error_class);

static void tools(void) {
    int number = -1, level;
    MPI_T_pvar_session session;
    assert(MPI_T_cvar_get_num(&number) == MPI_T_ERR_NOT_INITIALIZED);
    for (int i = 0; i < 2; i++)
        assert(MPI_T_init_thread(MPI_THREAD_SINGLE, &level) == MPI_SUCCESS);
    assert(MPI_T_finalize() == MPI_SUCCESS);
    assert(MPI_T_cvar_get_num(&number) == MPI_SUCCESS && number == 0);
    assert(MPI_T_cvar_get_index("eager", &number) == MPI_T_ERR_INVALID_NAME);
    assert(MPI_T_category_get_cvars(0, 1, &number) == MPI_T_ERR_INVALID_INDEX);
    assert(MPI_T_pvar_session_create(&session) == MPI_SUCCESS);
    assert(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
    assert(MPI_T_pvar_session_free(&session) == MPI_SUCCESS && session == MPI_T_PVAR_SESSION_NULL);
    assert(MPI_T_finalize() == MPI_SUCCESS);
    assert(MPI_T_finalize() == MPI_T_ERR_NOT_INITIALIZED);
}

static void buffers(void) {
    static char room[MPI_BSEND_OVERHEAD + sizeof(int)];
    int number = rank, bytes;
    void *address;
    MPI_Request flush;
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Buffer_attach(AUTOMATIC, 0);
    MPI_Comm_attach_buffer(copy, room, sizeof room);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
    assert(class_of(MPI_Bsend((int[100]){0}, 100, MPI_INT, 1 - rank, 0, copy)) == MPI_ERR_BUFFER);
    for (int i = 0; i < 3; i++)
        MPI_Bsend(&number, 1, MPI_INT, 1 - rank, 0, i ? WORLD : copy);
    MPI_Buffer_iflush(&flush);
    for (int i = 0; i < 3; i++)
        MPI_Recv(&number, 1, MPI_INT, 1 - rank, 0, i ? WORLD : copy, MPI_STATUS_IGNORE);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Comm_detach_buffer(copy, (void *)&address, &bytes);
    assert(address == room && bytes == sizeof room);
    MPI_Buffer_detach((void *)&address, &bytes);
    assert(address == AUTOMATIC);
    MPI_Comm_free(&copy);
}

static void flush_first(void) {
    MPI_Comm_attach_buffer(WORLD, AUTOMATIC, 0);
    MPI_Bsend(&rank, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Comm_flush_buffer(WORLD);
    MPI_Recv(&(int){0}, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void looks(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int number, flag = 0, index;
    MPI_Irecv(&number, 1, MPI_INT, 1 - rank, 7, WORLD, &requests[0]);
    MPI_Isend(&rank, 1, MPI_INT, 1 - rank, 7, WORLD, &requests[1]);
    while (!flag)
        MPI_Request_get_status_all(2, requests, &flag, statuses);
    assert(statuses[0].MPI_TAG == 7 && number == 1 - rank);
    for (flag = 0; !flag;)
        MPI_Request_get_status_any(2, requests, &index, &flag, statuses);
    assert(requests[index] != MPI_REQUEST_NULL);
    MPI_Waitall(2, requests, statuses);
}

static void classes(void) {
    int added;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Add_error_class(&added);
    assert(MPI_Remove_error_class(added) == MPI_SUCCESS);
    assert(MPI_Remove_error_class(added) != MPI_SUCCESS);
}

int main(int argc, char **argv) {
    static const scenario list[] = {SCENARIO(tools), SCENARIO(buffers), SCENARIO(flush_first),
                                    SCENARIO(looks), SCENARIO(classes), {0}};
    return run_scenario(argc, argv, list);
}
