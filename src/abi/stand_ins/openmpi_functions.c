/* What Open MPI's libmpi exports besides the calls: the predefined callbacks of attributes, and what libmpi_cxx needs.
 * That library reaches into Open MPI's objects in a few functions, whose place these take. */
#include "abi/stand_in.h"

#include <stdlib.h>

#define ALIAS(target, name) extern __typeof__(target)(name) __attribute__((alias(#target), visibility("default")))

typedef void *handle;

static int copy_nothing(handle object, int key, void *state, void *value, void *copy, int *flag) {
    (void)object, (void)key, (void)state, (void)value, (void)copy;
    *flag = 0;
    return MPI_SUCCESS;
}

static int duplicate(handle object, int key, void *state, void *value, void *copy, int *flag) {
    (void)object, (void)key, (void)state;
    *(void **)copy = value;
    *flag = 1;
    return MPI_SUCCESS;
}

static int do_nothing(void) {
    return MPI_SUCCESS;
}

static void copy_nothing_in_fortran(int *object, int *key, void *state, void *value, void *copy, int *flag,
                                    int *error) {
    *error = copy_nothing(object, *key, state, value, copy, flag);
}

static void duplicate_in_fortran(int *object, int *key, void *state, void **value, void *copy, int *flag, int *error) {
    *error = duplicate(object, *key, state, *value, copy, flag);
}

static void duplicate_int(int *object, int *key, void *state, const int *value, int *copy, int *flag, int *error) {
    (void)object, (void)key, (void)state;
    *copy = *value;
    *flag = 1;
    *error = MPI_SUCCESS;
}

static void do_nothing_in_fortran(int *object, int *key, void *value, void *state, int *error) {
    (void)object, (void)key, (void)value, (void)state;
    *error = MPI_SUCCESS;
}

#define CALLBACKS(OBJECT, object, fortran_duplicate)             \
    ALIAS(copy_nothing, OMPI_C_MPI_##OBJECT##NULL_COPY_FN);      \
    ALIAS(duplicate, OMPI_C_MPI_##OBJECT##DUP_FN);               \
    ALIAS(do_nothing, OMPI_C_MPI_##OBJECT##NULL_DELETE_FN);      \
    ALIAS(copy_nothing_in_fortran, mpi_##object##null_copy_fn_); \
    ALIAS(fortran_duplicate, mpi_##object##dup_fn_);             \
    ALIAS(do_nothing_in_fortran, mpi_##object##null_delete_fn_)

CALLBACKS(, , duplicate_int);
CALLBACKS(COMM_, comm_, duplicate_in_fortran);
CALLBACKS(TYPE_, type_, duplicate_in_fortran);
CALLBACKS(WIN_, win_, duplicate_in_fortran);

#pragma GCC visibility push(default)

/* Only its address counts. */
void mpi_conversion_fn_null_(void) {
}

/* The stand-in's own calls, as Open MPI declares them. */
int topo_test(handle comm, int *kind) __asm__("PMPI_Topo_test");
int test_inter(handle comm, int *flag) __asm__("PMPI_Comm_test_inter");
int raise_on_comm(handle comm, int code) __asm__("PMPI_Comm_call_errhandler");
int raise_on_file(handle file, int code) __asm__("PMPI_File_call_errhandler");
int create_for_comm(mv_code *function, handle *handler) __asm__("PMPI_Comm_create_errhandler");
int create_for_file(mv_code *function, handle *handler) __asm__("PMPI_File_create_errhandler");
int create_for_win(mv_code *function, handle *handler) __asm__("PMPI_Win_create_errhandler");

/* libmpi_cxx's. Each takes the program's function as its fourth argument. */
__attribute__((weak)) mv_code ompi_mpi_cxx_comm_errhandler_invoke, ompi_mpi_cxx_file_errhandler_invoke,
    ompi_mpi_cxx_win_errhandler_invoke;

/* libmpi_cxx writes the function that throws into this object. */
struct {
    char before[88];
    MPI_Comm_errhandler_function *function;
    char after[928];
} ompi_mpi_errors_throw_exceptions;

int ompi_cxx_comm_get_type(handle comm) {
    enum { INTRA = 1, INTER, CART, GRAPH, OPEN_MPI_CART = 1, OPEN_MPI_GRAPH };
    int kind, is_inter;
    topo_test(comm, &kind);
    test_inter(comm, &is_inter);
    return kind == OPEN_MPI_CART ? CART : kind == OPEN_MPI_GRAPH ? GRAPH : is_inter ? INTER : INTRA;
}

int ompi_cxx_errhandler_invoke_comm(handle comm, int code) {
    raise_on_comm(comm, code);
    return code;
}

int ompi_cxx_errhandler_invoke_file(handle file, int code) {
    raise_on_file(file, code);
    return code;
}

static handle create_handler(int (*create)(mv_code *, handle *), mv_code *invoke, void *function) {
    handle made = NULL;
    create(invoke, &made);
    mpiverse_pass_to_callback((unsigned)(uintptr_t)made, function);
    return made;
}

handle ompi_cxx_errhandler_create_comm(void *function) {
    return create_handler(create_for_comm, ompi_mpi_cxx_comm_errhandler_invoke, function);
}

handle ompi_cxx_errhandler_create_file(void *function) {
    return create_handler(create_for_file, ompi_mpi_cxx_file_errhandler_invoke, function);
}

handle ompi_cxx_errhandler_create_win(void *function) {
    return create_handler(create_for_win, ompi_mpi_cxx_win_errhandler_invoke, function);
}

void ompi_op_set_cxx_callback(handle op, void *function) {
    mpiverse_pass_to_callback((unsigned)(uintptr_t)op, function);
}

/* For a data representation. */
void **ompi_cxx_new_intercept_state(void *read, void *write, void *extent, void *state) {
    void **made = malloc(4 * sizeof *made), *given[] = {read, write, extent, state};
    for (int i = 0; made && i < 4; i++)
        made[i] = given[i];
    return made;
}

#pragma GCC visibility pop

static void throw_exception(MPI_Comm *object, int *code, ...) {
    if (ompi_mpi_errors_throw_exceptions.function)
        ompi_mpi_errors_throw_exceptions.function(object, code);
}

__attribute__((constructor)) static void offer_exceptions(void) {
    mpiverse_throw_through(&mv_own_dialect, throw_exception);
}
