/* Calls that need no other rank, as they meet buffers in flight, polling loops and absurd arguments. */
#include "tests/programs/scenario.h"

static int is(const char *word) {
    return strcmp(arguments[0], word) == 0;
}

static void copy(int *from, int *to) {
    int position = 0;
    MPI_Aint wide_position = 0;
    if (is("pack"))
        MPI_Pack(from, 1, MPI_INT, to, sizeof *to, &position, WORLD);
    else if (is("unpack"))
        MPI_Unpack(from, sizeof *from, &position, to, 1, MPI_INT, WORLD);
    else if (is("pack_external"))
        MPI_Pack_external("external32", from, 1, MPI_INT, to, sizeof *to, &wide_position);
    else if (is("unpack_external"))
        MPI_Unpack_external("external32", from, sizeof *from, &wide_position, to, 1, MPI_INT);
    else
        MPI_Reduce_local(from, to, 1, MPI_INT, MPI_SUM);
}

/* All values are 0, so no change of contents gives a race away. */
static int sent, received, spare[2];

static void copy_during_exchange(int *from, int *to) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    MPI_Isend(&sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[1]);
    copy(from, to);
    MPI_Waitall(2, requests, statuses);
    copy(&received, &sent);
}

static void reads_a_receive(void) {
    copy_during_exchange(&received, spare);
}

static void writes_a_send(void) {
    copy_during_exchange(spare, &sent);
}

static void reads_a_send(void) {
    copy_during_exchange(&sent, spare);
}

static void packs_behind_a_send(void) {
    int position = 0;
    MPI_Request request;
    MPI_Pack(&sent, 1, MPI_INT, spare, sizeof spare, &position, WORLD);
    MPI_Isend(spare, position, MPI_PACKED, 0, 0, MPI_COMM_SELF, &request);
    MPI_Pack(&sent, 1, MPI_INT, spare, sizeof spare, &position, WORLD);
    MPI_Recv(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void reads_a_window(void) {
    MPI_Win window;
    MPI_Win_create(&received, sizeof received, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0)
        MPI_Put(&sent, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    else
        copy(&received, spare);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

/* Two elements of two ints each, which lie `stride` ints apart; the elements are one int apart. */
static void receives_strided(void) {
    int from[4] = {0}, to[8] = {0};
    MPI_Datatype pair, type;
    MPI_Type_vector(2, 1, (int)strtol(arguments[0], NULL, 10), MPI_INT, &pair);
    MPI_Type_create_resized(pair, 0, sizeof(int), &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(to + 4, 2, type, 0, 0, from, 4, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Sendrecv(from, 4, MPI_INT, 0, 0, to + 4, 2, type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Type_free(&pair);
    MPI_Type_free(&type);
}

static void asks_while_it_spins(void) {
    MPI_Status status = {0};
    MPI_Datatype type;
    MPI_Aint bytes;
    for (int flag = 0; !flag; MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE)) {
        MPI_Address(&sent, &bytes);
        MPI_Op_commutative(MPI_SUM, &flag);
        MPI_Status_set_cancelled(&status, 0);
        MPI_Status_set_elements(&status, MPI_INT, 1);
        MPI_Status_set_elements_x(&status, MPI_INT, 1);
        MPI_Type_extent(MPI_INT, &bytes);
        MPI_Type_lb(MPI_INT, &bytes);
        MPI_Type_ub(MPI_INT, &bytes);
        MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type);
    }
}

static void knows_the_classes_of_tools(void) {
    for (int code = MPI_T_ERR_MEMORY; code <= MPI_T_ERR_NOT_SUPPORTED; code++)
        assert(class_of(code) == code);
    assert(PMPI_Comm_f2c(PMPI_Comm_c2f(WORLD)) == WORLD);
}

/* On four ranks the total wraps around to 0. */
static void counts_too_far(void) {
    const MPI_Count quarter = (MPI_Count)1 << 62, counts[] = {quarter, quarter, quarter, quarter};
    const MPI_Aint places[4] = {0};
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    int even = MPI_Allgather_c(MPI_IN_PLACE, 0, MPI_BYTE, spare, quarter, MPI_BYTE, WORLD);
    int varying = MPI_Allgatherv_c(MPI_IN_PLACE, 0, MPI_BYTE, spare, counts, places, MPI_BYTE, WORLD);
    assert(class_of(even) == MPI_ERR_COUNT && class_of(varying) == MPI_ERR_COUNT);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(reads_a_receive),
                                     SCENARIO(writes_a_send),
                                     SCENARIO(reads_a_send),
                                     SCENARIO(packs_behind_a_send),
                                     SCENARIO(reads_a_window),
                                     SCENARIO(receives_strided),
                                     SCENARIO(asks_while_it_spins),
                                     SCENARIO(knows_the_classes_of_tools),
                                     SCENARIO(counts_too_far),
                                     {0}});
}
