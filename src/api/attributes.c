/* Attribute keys, and the attributes of communicators, datatypes and windows. */
#include "api/attributes.h"

#include "host/programs.h"
#include "mpi_model/annex.h"
#include "mpi_model/describe.h"
#include "mpi_model/user_errors.h"
#include "rma/window.h"

#include <string.h>

static bool check_object(mv_call *call, mv_kind kind, int handle) {
    mv_comm *comm;
    mv_datatype *type;
    mv_window *window;
    if (kind == MV_KIND_COMM)
        return mv_check_comm(call, "comm", handle, &comm);
    if (kind == MV_KIND_DATATYPE)
        return mv_check_type(call, "datatype", handle, &type);
    return mv_check_window(call, handle, &window);
}

/* Where a predefined key of that kind stands among the others, or -1. Fortran's name for one is C's plus 1. */
static int predefined_index(mv_kind kind, int key) {
    int first = kind == MV_KIND_COMM ? MPI_TAG_UB : MPI_WIN_BASE;
    int last = kind == MV_KIND_COMM ? MPI_APPNUM : MPI_WIN_MODEL;
    return kind != MV_KIND_DATATYPE && key >= first && key <= last + 1 ? (key - first) / 2 : -1;
}

static bool check_key(mv_call *call, mv_kind kind, int key, mv_keyval **keyval) {
    if (predefined_index(kind, key) >= 0)
        return MV_REJECT(call, MPI_ERR_KEYVAL, "keyval is predefined, and can only be read");
    *keyval = mv_check_handle(call, "keyval", MV_KIND_KEYVAL, key, MPI_ERR_KEYVAL);
    return *keyval && ((*keyval)->kind == kind ||
                       MV_REJECT(call, MPI_ERR_KEYVAL, "keyval is %s, which was created for %ss and not for %ss",
                                 mv_describe_handle(key), mv_kind_name((*keyval)->kind), mv_kind_name(kind)));
}

static int create_key(mv_call *call, mv_keyval wanted, int *key) {
    if (!mv_check_pointer(call, "keyval", key))
        return call->error;
    mv_keyval *keyval = mv_copy(&wanted, sizeof wanted);
    keyval->object.references = 1;
    *key = mv_publish(call, MV_KIND_KEYVAL, &keyval->object);
    return MPI_SUCCESS;
}

/* As in MPICH, a key that attributes still use may be freed again. */
static int free_key(mv_call *call, mv_kind kind, int *key) {
    mv_keyval *keyval;
    if (!mv_check_pointer(call, "keyval", key) || !check_key(call, kind, *key, &keyval))
        return call->error;
    if (!keyval->freed) {
        keyval->freed = true;
        mv_keyval_release(call->rank, keyval);
    }
    *key = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

int mv_set_attr(mv_call *call, mv_kind kind, int handle, int key, void *value, mv_value_form form) {
    mv_keyval *keyval;
    if (!check_object(call, kind, handle) || !check_key(call, kind, key, &keyval))
        return call->error;
    return mv_attribute_set(call, handle, keyval, form, value);
}

/* The values, in the order of their keys, do not depend on the communicator; so the address outlives it. */
static int64_t *predefined_of_comm(mv_rank *rank, int index) {
    const int values[MV_MOST_PREDEFINED_KEYS] = {MV_TAG_UB,
                                                 MPI_PROC_NULL,
                                                 MPI_ANY_SOURCE,
                                                 false,
                                                 mv_world.setup.universe,
                                                 mv_last_error_class(rank),
                                                 mv_section_for(rank->id)->index};
    int64_t *place = &mv_annex_of(rank, MPI_COMM_NULL)->predefined[index];
    mv_world.knows_tag_bound |= index == 0;
    *place = values[index];
    return place;
}

static int64_t *predefined_of_window(mv_rank *rank, MPI_Win win, int index) {
    const mv_window *window = mv_handles_find(&rank->handles, MV_KIND_WINDOW, win);
    const mv_part_of_window *part = mv_window_part(window, window->comm->rank);
    const int64_t values[MV_MOST_PREDEFINED_KEYS] = {(intptr_t)part->memory.base, part->memory.size, part->unit,
                                                     window->flavor, window->model};
    int64_t *place = &mv_annex_of(rank, win)->predefined[index];
    *place = values[index];
    return place;
}

/* C gets the address of the number, which reads the same as an int and as an MPI_Aint; but a window's base itself. */
static void *predefined_value(mv_rank *rank, mv_kind kind, int handle, int index, mv_value_form form) {
    bool is_window = kind == MV_KIND_WINDOW;
    int64_t *place = is_window ? predefined_of_window(rank, handle, index) : predefined_of_comm(rank, index);
    return form == MV_AS_POINTER && !(is_window && index == 0) ? place : (void *)*place;
}

int mv_get_attr(mv_call *call, mv_kind kind, int handle, int key, void *value, int *flag, mv_value_form form) {
    mv_keyval *keyval = NULL;
    int index = predefined_index(kind, key);
    if (!check_object(call, kind, handle) || (index < 0 && !check_key(call, kind, key, &keyval)) ||
        !mv_check_pointer(call, "attribute_val", value) || !mv_check_pointer(call, "flag", flag))
        return call->error;
    void *found = keyval ? NULL : predefined_value(call->rank, kind, handle, index, form);
    bool is_set = !keyval || mv_attribute_get(call->rank, handle, keyval, form, &found);
    if (is_set)
        memcpy(value, (void *)&found, sizeof found);
    *flag = is_set;
    return MPI_SUCCESS;
}

static int delete_attr(mv_call *call, mv_kind kind, int handle, int key) {
    mv_keyval *keyval;
    if (!check_object(call, kind, handle) || !check_key(call, kind, key, &keyval))
        return call->error;
    return mv_attribute_delete(call, handle, keyval);
}

int mv_api_comm_create_keyval(mv_call *call, MPI_Comm_copy_attr_function *comm_copy_attr_fn,
                              MPI_Comm_delete_attr_function *comm_delete_attr_fn, int *comm_keyval, void *extra_state) {
    mv_keyval wanted = {
        .kind = MV_KIND_COMM, .copy = comm_copy_attr_fn, .remove = comm_delete_attr_fn, .state = extra_state};
    return create_key(call, wanted, comm_keyval);
}

int mv_api_comm_free_keyval(mv_call *call, int *comm_keyval) {
    return free_key(call, MV_KIND_COMM, comm_keyval);
}

int mv_api_comm_set_attr(mv_call *call, MPI_Comm comm, int comm_keyval, void *attribute_val) {
    return mv_set_attr(call, MV_KIND_COMM, comm, comm_keyval, attribute_val, MV_AS_POINTER);
}

int mv_api_comm_get_attr(mv_call *call, MPI_Comm comm, int comm_keyval, void *attribute_val, int *flag) {
    return mv_get_attr(call, MV_KIND_COMM, comm, comm_keyval, attribute_val, flag, MV_AS_POINTER);
}

int mv_api_comm_delete_attr(mv_call *call, MPI_Comm comm, int comm_keyval) {
    return delete_attr(call, MV_KIND_COMM, comm, comm_keyval);
}

int mv_api_type_create_keyval(mv_call *call, MPI_Type_copy_attr_function *type_copy_attr_fn,
                              MPI_Type_delete_attr_function *type_delete_attr_fn, int *type_keyval, void *extra_state) {
    mv_keyval wanted = {
        .kind = MV_KIND_DATATYPE, .copy = type_copy_attr_fn, .remove = type_delete_attr_fn, .state = extra_state};
    return create_key(call, wanted, type_keyval);
}

int mv_api_type_free_keyval(mv_call *call, int *type_keyval) {
    return free_key(call, MV_KIND_DATATYPE, type_keyval);
}

int mv_api_type_set_attr(mv_call *call, MPI_Datatype datatype, int type_keyval, void *attribute_val) {
    return mv_set_attr(call, MV_KIND_DATATYPE, datatype, type_keyval, attribute_val, MV_AS_POINTER);
}

int mv_api_type_get_attr(mv_call *call, MPI_Datatype datatype, int type_keyval, void *attribute_val, int *flag) {
    return mv_get_attr(call, MV_KIND_DATATYPE, datatype, type_keyval, attribute_val, flag, MV_AS_POINTER);
}

int mv_api_type_delete_attr(mv_call *call, MPI_Datatype datatype, int type_keyval) {
    return delete_attr(call, MV_KIND_DATATYPE, datatype, type_keyval);
}

int mv_api_win_create_keyval(mv_call *call, MPI_Win_copy_attr_function *win_copy_attr_fn,
                             MPI_Win_delete_attr_function *win_delete_attr_fn, int *win_keyval, void *extra_state) {
    mv_keyval wanted = {
        .kind = MV_KIND_WINDOW, .copy = win_copy_attr_fn, .remove = win_delete_attr_fn, .state = extra_state};
    return create_key(call, wanted, win_keyval);
}

int mv_api_win_free_keyval(mv_call *call, int *win_keyval) {
    return free_key(call, MV_KIND_WINDOW, win_keyval);
}

int mv_api_win_set_attr(mv_call *call, MPI_Win win, int win_keyval, void *attribute_val) {
    return mv_set_attr(call, MV_KIND_WINDOW, win, win_keyval, attribute_val, MV_AS_POINTER);
}

int mv_api_win_get_attr(mv_call *call, MPI_Win win, int win_keyval, void *attribute_val, int *flag) {
    return mv_get_attr(call, MV_KIND_WINDOW, win, win_keyval, attribute_val, flag, MV_AS_POINTER);
}

int mv_api_win_delete_attr(mv_call *call, MPI_Win win, int win_keyval) {
    return delete_attr(call, MV_KIND_WINDOW, win, win_keyval);
}

int mv_api_keyval_create(mv_call *call, MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn, int *keyval,
                         void *extra_state) {
    return mv_api_comm_create_keyval(call, copy_fn, delete_fn, keyval, extra_state);
}

int mv_api_keyval_free(mv_call *call, int *keyval) {
    return mv_api_comm_free_keyval(call, keyval);
}

int mv_api_attr_put(mv_call *call, MPI_Comm comm, int keyval, void *attribute_val) {
    return mv_api_comm_set_attr(call, comm, keyval, attribute_val);
}

int mv_api_attr_get(mv_call *call, MPI_Comm comm, int keyval, void *attribute_val, int *flag) {
    return mv_api_comm_get_attr(call, comm, keyval, attribute_val, flag);
}

int mv_api_attr_delete(mv_call *call, MPI_Comm comm, int keyval) {
    return mv_api_comm_delete_attr(call, comm, keyval);
}
