/* Two ranks that end without MPI_Win_free. The arguments are a scenario, and the rank whose window is the target. */
#include <assert.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static const char *scenario;
static int cell = 42;

static int has(const char *word) {
    return strstr(scenario, word) != NULL;
}

static MPI_Comm begin(MPI_Session *session) {
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Group all;
    if (!has("session")) {
        MPI_Init(NULL, NULL);
        return comm;
    }
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &all);
    MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    return comm;
}

static void open_epoch(MPI_Win window, int other) {
    MPI_Group all;
    MPI_Request request;
    MPI_Win_get_group(window, &all);
    if (has("single"))
        MPI_Win_lock(MPI_LOCK_SHARED, other, 0, window); /* single */
    if (has("every"))
        MPI_Win_lock_all(0, window); /* every */
    if (has("fence"))
        MPI_Win_fence(0, window);
    if (has("put"))
        MPI_Put(&(int){0}, 0, MPI_INT, other, 0, 0, MPI_INT, window); /* fence,put */
    if (has("post") || has("start"))
        MPI_Win_post(all, 0, window); /* post */
    if (has("start"))
        MPI_Win_start(all, 0, window);
    if (has("request"))
        MPI_Rget(&(int){0}, 1, MPI_INT, other, 0, 1, MPI_INT, window, &request);
}

static void fetch(MPI_Win window, int target) {
    int found = 0;
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window);
    if (has("atomic"))
        MPI_Fetch_and_op(&(int){1}, &found, MPI_INT, target, 0, MPI_SUM, window); /* get,atomic */
    else
        MPI_Get(&found, 1, MPI_INT, target, 0, 1, MPI_INT, window); /* get */
    MPI_Win_unlock(target, window);
    assert(found == 42);
}

int main(int argc, char **argv) {
    int rank, target = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    MPI_Session session;
    MPI_Win window;
    scenario = argv[1];
    MPI_Comm comm = begin(&session);
    MPI_Comm_rank(comm, &rank);
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, comm, &window);
    open_epoch(window, 1 - rank);
    if (has("get") && rank != target)
        fetch(window, target);
    if (has("barrier"))
        MPI_Barrier(comm);
    if (has("exit") && rank == target)
        return 0;
    return has("session") ? MPI_Session_finalize(&session) : MPI_Finalize();
}
