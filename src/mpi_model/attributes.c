#include "mpi_model/attributes.h"

#include "mpi_model/annex.h"
#include "mpi_model/callbacks.h"
#include "mpi_model/describe.h"
#include "mpi_model/user_errors.h"

typedef struct attribute {
    mv_link link;
    mv_keyval *keyval;
    mv_value_form form;
    void *value;
    bool leaving; /* its delete callback is running */
} attribute;

void mv_keyval_release(mv_rank *rank, mv_keyval *keyval) {
    if (!mv_object_release(&keyval->object))
        return;
    mv_handles_remove(&rank->handles, &keyval->object);
    mv_free(keyval);
}

static attribute *find(const mv_rank *rank, int handle, int key) {
    const mv_annex *annex = mv_annex_find(rank, handle);
    for (mv_link *link = annex ? annex->attributes.last : NULL; link; link = link->previous)
        if (MV_CONTAINER(link, attribute, link)->keyval->object.handle == key)
            return MV_CONTAINER(link, attribute, link);
    return NULL;
}

static void add(mv_rank *rank, int handle, mv_keyval *keyval, mv_value_form form, void *value) {
    attribute *added = mv_copy(&(attribute){.keyval = keyval, .form = form, .value = value}, sizeof *added);
    mv_object_retain(&keyval->object);
    mv_list_append(&mv_annex_of(rank, handle)->attributes, &added->link);
}

static void discard(mv_rank *rank, int handle, attribute *gone) {
    mv_list_remove(&mv_annex_of(rank, handle)->attributes, &gone->link);
    mv_keyval_release(rank, gone->keyval);
    mv_free(gone);
}

static void *value_for_c(attribute *held) {
    return held->form == MV_AS_POINTER ? held->value : (void *)&held->value;
}

static int fail_by_callback(mv_call *call, const char *which, int key, int code) {
    if (mv_user_error_find(call->rank, code))
        return call->error = code;
    int error_class = mv_error_class_of(code);
    return mv_fail(call, error_class < 0 ? MPI_ERR_OTHER : error_class, "the %s callback of %s has returned %d", which,
                   mv_describe_handle(key), code);
}

/* Returns what the callback does. */
static int call_delete(int handle, attribute *held) {
    const mv_keyval *keyval = held->keyval;
    if (!keyval->remove)
        return MPI_SUCCESS;
    int key = keyval->object.handle;
    held->leaving = true;
    MV_CALLING_BACK;
    int code = keyval->delete_proxy
                   ? keyval->delete_proxy(keyval->remove, handle, key, held->form, held->value, keyval->state)
                   : keyval->remove(handle, key, value_for_c(held), keyval->state);
    held->leaving = false;
    return code;
}

static int delete_one(mv_call *call, int handle, attribute *held) {
    int code = call_delete(handle, held);
    if (code != MPI_SUCCESS)
        return fail_by_callback(call, "delete", held->keyval->object.handle, code);
    discard(call->rank, handle, held);
    return MPI_SUCCESS;
}

bool mv_attribute_get(const mv_rank *rank, int handle, const mv_keyval *keyval, mv_value_form form, void **value) {
    attribute *held = find(rank, handle, keyval->object.handle);
    if (held)
        *value = form == MV_AS_POINTER ? value_for_c(held) : held->value;
    return held != NULL;
}

int mv_attribute_set(mv_call *call, int handle, mv_keyval *keyval, mv_value_form form, void *value) {
    attribute *held = find(call->rank, handle, keyval->object.handle);
    if (held && held->leaving) {
        held->form = form;
        held->value = value;
        return MPI_SUCCESS;
    }
    mv_object_retain(&keyval->object);
    int error = held ? delete_one(call, handle, held) : MPI_SUCCESS;
    if (!error)
        add(call->rank, handle, keyval, form, value);
    mv_keyval_release(call->rank, keyval);
    return error;
}

int mv_attribute_delete(mv_call *call, int handle, const mv_keyval *keyval) {
    attribute *held = find(call->rank, handle, keyval->object.handle);
    return held && !held->leaving ? delete_one(call, handle, held) : MPI_SUCCESS;
}

static int copy_one(mv_call *call, int original, int duplicate, attribute *held) {
    mv_keyval *keyval = held->keyval;
    mv_value_form form = keyval->copy_proxy ? held->form : MV_AS_POINTER;
    int key = keyval->object.handle, flag = false;
    void *copy = NULL;
    mv_object_retain(&keyval->object);
    MV_CALLING_BACK;
    int code = keyval->copy_proxy
                   ? keyval->copy_proxy(keyval->copy, original, key, keyval->state, form, held->value, &copy, &flag)
                   : keyval->copy(original, key, keyval->state, value_for_c(held), (void *)&copy, &flag);
    held = find(call->rank, original, key);
    if (held && held->form != form && copy == value_for_c(held)) { /* that address would not outlive the original */
        form = held->form;
        copy = held->value;
    }
    if (code == MPI_SUCCESS && flag)
        add(call->rank, duplicate, keyval, form, copy);
    mv_keyval_release(call->rank, keyval);
    return code == MPI_SUCCESS ? code : fail_by_callback(call, "copy", key, code);
}

static attribute *newest(const mv_rank *rank, int handle) {
    const mv_annex *annex = mv_annex_find(rank, handle);
    return annex && annex->attributes.last ? MV_CONTAINER(annex->attributes.last, attribute, link) : NULL;
}

int mv_attributes_copy(mv_call *call, int original, int duplicate) {
    const mv_annex *annex = mv_annex_find(call->rank, original);
    MV_ARRAY(int) keys = {0};
    for (mv_link *link = annex ? annex->attributes.first : NULL; link; link = link->next)
        MV_PUSH(keys, MV_CONTAINER(link, attribute, link)->keyval->object.handle);
    int error = MPI_SUCCESS;
    for (int i = 0; i < keys.count && !error; i++) {
        attribute *held = find(call->rank, original, keys.items[i]);
        if (held && held->keyval->copy)
            error = copy_one(call, original, duplicate, held);
    }
    mv_free(keys.items);
    if (!error)
        return MPI_SUCCESS;
    for (attribute *held; (held = newest(call->rank, duplicate)); discard(call->rank, duplicate, held))
        call_delete(duplicate, held);
    mv_annex_drop(call->rank, duplicate);
    return error;
}

static bool is_being_cleared(const mv_rank *rank, int handle) {
    const mv_annex *annex = mv_annex_find(rank, handle);
    for (mv_link *link = annex ? annex->attributes.last : NULL; link; link = link->previous)
        if (MV_CONTAINER(link, attribute, link)->leaving)
            return true;
    return false;
}

int mv_attributes_clear(mv_call *call, int handle) {
    if (is_being_cleared(call->rank, handle))
        return mv_fail(call, MPI_ERR_OTHER, "%s cannot be freed by the delete callback of one of its own attributes",
                       mv_describe_handle(handle));
    for (attribute *held; (held = newest(call->rank, handle));)
        if (delete_one(call, handle, held) != MPI_SUCCESS)
            return call->error;
    mv_annex_drop(call->rank, handle);
    return MPI_SUCCESS;
}
