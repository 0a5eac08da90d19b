/* What MPICH's language bindings need of its C library besides the calls: attributes and callbacks in their own forms.
 * A report shows each access to an attribute as the MPI call that it stands for. */
#include "api/attributes.h"
#include "host/bindings.h"
#include "host/registers.h"
#include "requests/generalized.h"

static void enter(mv_call *call, mv_function function, const void *site, int handle, int key) {
    call->origin = (mv_origin){function, .site = site, .arguments = {handle, key}};
    call->addresses = 0;
    mv_call_enter(call);
}

static int set(mv_function function, const void *site, mv_kind kind, int handle, int key, void *value,
               mv_value_form form) {
    mv_call call;
    enter(&call, function, site, handle, key);
    return mv_call_leave(&call, mv_set_attr(&call, kind, handle, key, value, form));
}

static int get(mv_function function, const void *site, mv_kind kind, int handle, int key, void *value, int *flag,
               mv_value_form form) {
    mv_call call;
    enter(&call, function, site, handle, key);
    return mv_call_leave(&call, mv_get_attr(&call, kind, handle, key, value, flag, form));
}

#define ACCESSORS(Object, OBJECT, kind)                                                                       \
    __attribute__((used)) int noted_set_##Object(int handle, int key, void *value, mv_value_form form) {      \
        return mv_return_cleanly(                                                                             \
            set(MV_FN_##OBJECT##_SET_ATTR, MV_SITE_IN_PROGRAM(), kind, handle, key, value, form));            \
    }                                                                                                         \
    MV_NOTING_ENTRY(MPII_##Object##_set_attr, noted_set_##Object)                                             \
    MV_EXPORT int MPII_##Object##_get_attr(int handle, int key, void *value, int *flag, mv_value_form form) { \
        return get(MV_FN_##OBJECT##_GET_ATTR, MV_SITE_IN_PROGRAM(), kind, handle, key, value, flag, form);    \
    }

ACCESSORS(Comm, COMM, MV_KIND_COMM)
ACCESSORS(Type, TYPE, MV_KIND_DATATYPE)
ACCESSORS(Win, WIN, MV_KIND_WINDOW)

/* Intel MPI's name. */
MV_EXPORT extern __typeof__(MPII_Comm_get_attr) MPII_Comm_get_attr_fort __attribute__((alias("MPII_Comm_get_attr")));

/* A binding calls this after it has created the key, even if that has failed. */
MV_EXPORT void MPII_Keyval_set_proxy(int key, mv_copy_proxy *copy_proxy, mv_delete_proxy *delete_proxy) {
    mv_keyval *keyval = mv_self ? mv_handles_find(&mv_self->handles, MV_KIND_KEYVAL, key) : NULL;
    if (keyval) {
        keyval->copy_proxy = copy_proxy;
        keyval->delete_proxy = delete_proxy;
    }
}

/* Fortran's binding calls this after MPI_Grequest_start, even if that has failed. */
MV_EXPORT void MPII_Grequest_set_lang_f77(MPI_Request handle) {
    mv_request *request = mv_self ? mv_handles_find(&mv_self->handles, MV_KIND_REQUEST, handle) : NULL;
    if (request && mv_request_is_generalized(request))
        mv_generalized_use_fortran(request);
}

typedef void cxx_caller(void *in, void *inout, int count, MPI_Datatype type, MPI_User_function *function);

static void call_in_cxx(const mv_op *op, void *in, void *inout, MPI_Count count, MPI_Datatype type) {
    ((cxx_caller *)op->proxy.state)(in, inout, (int)count, type, op->function);
}

/* The C++ binding of MPICH 4.0 calls this after MPI_Op_create. */
MV_EXPORT void MPII_Op_set_cxx(MPI_Op handle, cxx_caller *caller) {
    mv_op *op = mv_self ? mv_handles_find(&mv_self->handles, MV_KIND_OP, handle) : NULL;
    if (op)
        op->proxy = (mv_proxy){(void (*)(void))call_in_cxx, NULL, (void *)caller};
}
