/* Prints how many elements a status holds, for predefined pairs and for a copy of one. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Datatype types[] = {MPI_2INT, MPI_DOUBLE_INT, MPI_DATATYPE_NULL};
    double sent[6] = {0}, received[6];
    MPI_Init(&argc, &argv);
    MPI_Type_dup(MPI_2INT, &types[2]);
    for (int i = 0; i < 3; i++) {
        MPI_Status status;
        MPI_Count whole;
        int part, bytes;
        MPI_Sendrecv(sent, 3, types[i], 0, 0, received, 3, types[i], 0, 0, MPI_COMM_SELF, &status);
        MPI_Get_elements_x(&status, types[i], &whole);
        MPI_Status_set_elements(&status, MPI_BYTE, 20);
        MPI_Get_elements(&status, types[i], &part);
        MPI_Status_set_elements(&status, types[i], 4);
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        printf("%d %d %d\n", (int)whole, part == MPI_UNDEFINED ? -1 : part, bytes);
    }
    MPI_Type_free(&types[2]);
    return MPI_Finalize();
}
