/* nested_types HOW DEPTH: sends two ints through a datatype of that many levels, and frees it. */
#include <mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static MPI_Datatype wrapped(const char *how, MPI_Datatype inner) {
    MPI_Datatype outer;
    if (strcmp(how, "dup") == 0)
        MPI_Type_dup(inner, &outer);
    else if (strcmp(how, "struct") == 0)
        MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){0}, &inner, &outer);
    else if (strcmp(how, "empty") == 0)
        MPI_Type_indexed(0, NULL, NULL, inner, &outer);
    else
        MPI_Type_vector(1, 1, 2, inner, &outer);
    MPI_Type_free(&inner);
    return outer;
}

static MPI_Datatype with_dimensions(int count, MPI_Datatype inner) {
    int *ones = malloc((size_t)count * sizeof(int)), *zeros = calloc((size_t)count, sizeof(int));
    MPI_Datatype outer;
    for (int i = 0; i < count; i++)
        ones[i] = 1;
    MPI_Type_create_subarray(count, ones, ones, zeros, MPI_ORDER_C, inner, &outer);
    MPI_Type_free(&inner);
    free(ones);
    free(zeros);
    return outer;
}

int main(int argc, char **argv) {
    int depth = (int)strtol(argv[2], NULL, 10), sent[] = {7, 0, 9}, got[] = {0, 0, 0};
    MPI_Datatype type;
    MPI_Init(&argc, &argv);
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    if (strcmp(argv[1], "subarray") == 0)
        type = with_dimensions(depth, type);
    else
        for (int level = 1; level < depth; level++)
            type = wrapped(argv[1], type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(sent, 1, type, 0, 0, got, 1, type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    printf("%d %d\n", got[0], got[2]);
    return MPI_Finalize();
}
