/* The tool interface, of a library that has no variables, categories, events or sources.
 *
 * Its calls return their own error codes, and run no error handler. No index or name is valid, and no handle but that
 * of a session. */
#include "api/api.h"

typedef struct mv_tools {
    int uses; /* calls of MPI_T_init_thread, less those of MPI_T_finalize */
    int thread_level;
    uintptr_t sessions_made;
    mv_map sessions; /* a set of their numbers, which are their handles */
} mv_tools;

static bool is_initialized(const mv_call *call) {
    return call->rank->tools && call->rank->tools->uses > 0;
}

static int answer(mv_call *call, int code) {
    mv_call_use_handler(call, 0, mv_errhandler_builtin(MPI_ERRORS_RETURN));
    return is_initialized(call) ? code : MPI_T_ERR_NOT_INITIALIZED;
}

static int give_zero(mv_call *call, int *number) {
    int code = answer(call, number ? MPI_SUCCESS : MPI_T_ERR_INVALID);
    if (code == MPI_SUCCESS && number)
        *number = 0;
    return code;
}

static int find_no_name(mv_call *call, const char *name, const int *index) {
    return answer(call, name && index ? MPI_T_ERR_INVALID_NAME : MPI_T_ERR_INVALID);
}

int mv_api_t_init_thread(mv_call *call, int required, int *provided) {
    mv_call_use_handler(call, 0, mv_errhandler_builtin(MPI_ERRORS_RETURN));
    if (required < MPI_THREAD_SINGLE || required > MPI_THREAD_MULTIPLE)
        return MPI_T_ERR_INVALID;
    if (!call->rank->tools)
        call->rank->tools = MV_NEW(mv_tools);
    mv_tools *tools = call->rank->tools;
    if (tools->uses++ == 0)
        tools->thread_level = required;
    if (provided)
        *provided = tools->thread_level;
    return MPI_SUCCESS;
}

int mv_api_t_finalize(mv_call *call) {
    int code = answer(call, MPI_SUCCESS);
    if (code == MPI_SUCCESS && --call->rank->tools->uses == 0)
        mv_map_clear(&call->rank->tools->sessions);
    return code;
}

int mv_api_t_pvar_session_create(mv_call *call, MPI_T_pvar_session *session) {
    int code = answer(call, session ? MPI_SUCCESS : MPI_T_ERR_INVALID);
    if (code != MPI_SUCCESS || !session)
        return code;
    mv_tools *tools = call->rank->tools;
    mv_map_put(&tools->sessions, ++tools->sessions_made, tools);
    *session = (MPI_T_pvar_session)tools->sessions_made;
    return MPI_SUCCESS;
}

static int answer_in(mv_call *call, MPI_T_pvar_session session, int code) {
    bool exists = is_initialized(call) && mv_map_get(&call->rank->tools->sessions, (uintptr_t)session);
    return answer(call, exists ? code : MPI_T_ERR_INVALID_SESSION);
}

int mv_api_t_pvar_session_free(mv_call *call, MPI_T_pvar_session *session) {
    if (!session)
        return answer(call, MPI_T_ERR_INVALID);
    int code = answer_in(call, *session, MPI_SUCCESS);
    if (code == MPI_SUCCESS) {
        mv_map_remove(&call->rank->tools->sessions, (uintptr_t)*session);
        *session = MPI_T_PVAR_SESSION_NULL;
    }
    return code;
}

/* No handle has been given out, so any but the null one is meant as MPI_T_PVAR_ALL_HANDLES, whose value depends on the
 * binary interface. */
static int act_on_all(mv_call *call, MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return answer_in(call, session, handle == MPI_T_PVAR_HANDLE_NULL ? MPI_T_ERR_INVALID_HANDLE : MPI_SUCCESS);
}

/* The rest have no use for most of their arguments. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

int mv_api_t_category_changed(mv_call *call, int *update_number) {
    return give_zero(call, update_number);
}

int mv_api_t_category_get_categories(mv_call *call, int cat_index, int len, int indices[]) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_category_get_cvars(mv_call *call, int cat_index, int len, int indices[]) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_category_get_events(mv_call *call, int cat_index, int len, int indices[]) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_category_get_index(mv_call *call, const char *name, int *cat_index) {
    return find_no_name(call, name, cat_index);
}

int mv_api_t_category_get_info(mv_call *call, int cat_index, char *name, int *name_len, char *desc, int *desc_len,
                               int *num_cvars, int *num_pvars, int *num_categories) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_category_get_num(mv_call *call, int *num_cat) {
    return give_zero(call, num_cat);
}

int mv_api_t_category_get_num_events(mv_call *call, int cat_index, int *num_events) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_category_get_pvars(mv_call *call, int cat_index, int len, int indices[]) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_cvar_get_index(mv_call *call, const char *name, int *cvar_index) {
    return find_no_name(call, name, cvar_index);
}

int mv_api_t_cvar_get_info(mv_call *call, int cvar_index, char *name, int *name_len, int *verbosity,
                           MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind,
                           int *scope) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_cvar_get_num(mv_call *call, int *num_cvar) {
    return give_zero(call, num_cvar);
}

int mv_api_t_cvar_handle_alloc(mv_call *call, int cvar_index, void *obj_handle, MPI_T_cvar_handle *handle, int *count) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_cvar_handle_free(mv_call *call, MPI_T_cvar_handle *handle) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_cvar_read(mv_call *call, MPI_T_cvar_handle handle, void *buf) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_cvar_write(mv_call *call, MPI_T_cvar_handle handle, const void *buf) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_enum_get_info(mv_call *call, MPI_T_enum enumtype, int *num, char *name, int *name_len) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_enum_get_item(mv_call *call, MPI_T_enum enumtype, int index, int *value, char *name, int *name_len) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_event_callback_get_info(mv_call *call, MPI_T_event_registration event_registration,
                                     MPI_T_cb_safety cb_safety, MPI_Info *info_used) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_event_callback_set_info(mv_call *call, MPI_T_event_registration event_registration,
                                     MPI_T_cb_safety cb_safety, MPI_Info info) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_event_copy(mv_call *call, MPI_T_event_instance event_instance, void *buffer) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_event_get_index(mv_call *call, const char *name, int *event_index) {
    return find_no_name(call, name, event_index);
}

int mv_api_t_event_get_info(mv_call *call, int event_index, char *name, int *name_len, int *verbosity,
                            MPI_Datatype datatypes[], MPI_Aint displacements[], int *num_elements, MPI_T_enum *enumtype,
                            MPI_Info *info, char *desc, int *desc_len, int *bind) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_event_get_num(mv_call *call, int *num_events) {
    return give_zero(call, num_events);
}

int mv_api_t_event_get_source(mv_call *call, MPI_T_event_instance event_instance, int *source_index) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_event_get_timestamp(mv_call *call, MPI_T_event_instance event_instance, MPI_Count *event_timestamp) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_event_handle_alloc(mv_call *call, int event_index, void *obj_handle, MPI_Info info,
                                MPI_T_event_registration *event_registration) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_event_handle_free(mv_call *call, MPI_T_event_registration event_registration, void *user_data,
                               MPI_T_event_free_cb_function free_cb_function) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_event_handle_get_info(mv_call *call, MPI_T_event_registration event_registration, MPI_Info *info_used) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_event_handle_set_info(mv_call *call, MPI_T_event_registration event_registration, MPI_Info info) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_event_read(mv_call *call, MPI_T_event_instance event_instance, int element_index, void *buffer) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_event_register_callback(mv_call *call, MPI_T_event_registration event_registration,
                                     MPI_T_cb_safety cb_safety, MPI_Info info, void *user_data,
                                     MPI_T_event_cb_function event_cb_function) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_event_set_dropped_handler(mv_call *call, MPI_T_event_registration event_registration,
                                       MPI_T_event_dropped_cb_function dropped_cb_function) {
    return answer(call, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_pvar_get_index(mv_call *call, const char *name, int var_class, int *pvar_index) {
    return find_no_name(call, name, pvar_index);
}

int mv_api_t_pvar_get_info(mv_call *call, int pvar_index, char *name, int *name_len, int *verbosity, int *var_class,
                           MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind,
                           int *readonly, int *continuous, int *atomic) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_pvar_get_num(mv_call *call, int *num_pvar) {
    return give_zero(call, num_pvar);
}

int mv_api_t_pvar_handle_alloc(mv_call *call, MPI_T_pvar_session session, int pvar_index, void *obj_handle,
                               MPI_T_pvar_handle *handle, int *count) {
    return answer_in(call, session, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_pvar_handle_free(mv_call *call, MPI_T_pvar_session session, MPI_T_pvar_handle *handle) {
    return answer_in(call, session, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_pvar_read(mv_call *call, MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf) {
    return answer_in(call, session, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_pvar_readreset(mv_call *call, MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf) {
    return answer_in(call, session, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_pvar_reset(mv_call *call, MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return act_on_all(call, session, handle);
}

int mv_api_t_pvar_start(mv_call *call, MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return act_on_all(call, session, handle);
}

int mv_api_t_pvar_stop(mv_call *call, MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return act_on_all(call, session, handle);
}

int mv_api_t_pvar_write(mv_call *call, MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf) {
    return answer_in(call, session, MPI_T_ERR_INVALID_HANDLE);
}

int mv_api_t_source_get_info(mv_call *call, int source_index, char *name, int *name_len, char *desc, int *desc_len,
                             MPI_T_source_order *ordering, MPI_Count *ticks_per_second, MPI_Count *max_ticks,
                             MPI_Info *info) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

int mv_api_t_source_get_num(mv_call *call, int *num_sources) {
    return give_zero(call, num_sources);
}

int mv_api_t_source_get_timestamp(mv_call *call, int source_index, MPI_Count *timestamp) {
    return answer(call, MPI_T_ERR_INVALID_INDEX);
}

/* NOLINTEND(misc-unused-parameters) */
