/* Attributes of communicators, datatypes and windows, which are all named by their handles here.
 *
 * The callbacks of a key may call MPI, and change the attributes of the very object that they are called for. Each
 * function that runs them returns an error code, and records it in `call`. */
#ifndef MV_ATTRIBUTES_H
#define MV_ATTRIBUTES_H

#include "mpi_model/call.h"

/* C passes pointers, and Fortran integers of two widths. The numbers are those of MPICH's language bindings. */
typedef enum mv_value_form { MV_AS_POINTER = 0, MV_AS_AINT = 1, MV_AS_INT = 3 } mv_value_form;

/* A language binding calls the callbacks that are written in its language. */
typedef int mv_copy_proxy(MPI_Comm_copy_attr_function *callback, int handle, int key, void *state, mv_value_form form,
                          void *value, void **copy, int *flag);
typedef int mv_delete_proxy(MPI_Comm_delete_attr_function *callback, int handle, int key, mv_value_form form,
                            void *value, void *state);

/* The program holds one reference, and each attribute another; the handle lasts as long as any. */
typedef struct mv_keyval {
    mv_object object;
    mv_kind kind; /* of the objects that it is for */
    bool freed;
    MPI_Comm_copy_attr_function *copy; /* either may be NULL */
    MPI_Comm_delete_attr_function *remove;
    void *state;
    mv_copy_proxy *copy_proxy; /* NULL for C */
    mv_delete_proxy *delete_proxy;
    const void *convention; /* these two are the proxies' to use */
    mv_value_form form;
} mv_keyval;

void mv_keyval_release(mv_rank *rank, mv_keyval *keyval);

/* False if it is not set. C gets the address of an integer that Fortran has set. */
bool mv_attribute_get(const mv_rank *rank, int handle, const mv_keyval *keyval, mv_value_form form, void **value);
int mv_attribute_set(mv_call *call, int handle, mv_keyval *keyval, mv_value_form form, void *value);
/* One that is not set is no error. */
int mv_attribute_delete(mv_call *call, int handle, const mv_keyval *keyval);

/* For a duplicate. If that fails, the duplicate is left with nothing. */
int mv_attributes_copy(mv_call *call, int original, int duplicate);
/* Before the handle is freed: deletes the attributes, newest first, and then drops the name and the hints. If a
 * callback fails, its attribute and the older ones stay, and so must the handle. */
int mv_attributes_clear(mv_call *call, int handle);

#endif
