/* Sessions and their process sets. */
#include "api/sessions.h"

#include "api/error_handling.h"
#include "api/info.h"
#include "base/text.h"
#include "mpi_model/observer.h"
#include "requests/attached_buffer.h"

#include <string.h>
#include <strings.h>

typedef struct session_object {
    mv_object object;
    mv_errhandler *errhandler;
    int thread_level;
} session_object;

enum { WORLD_SET, SELF_SET, SETS };

static const char *const set_names[SETS] = {"mpi://WORLD", "mpi://SELF"};
static const char *const level_names[] = {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED",
                                          "MPI_THREAD_MULTIPLE"};

static bool check_session(mv_call *call, MPI_Session handle, session_object **session) {
    *session = mv_check_handle(call, "session", MV_KIND_SESSION, handle, MPI_ERR_SESSION);
    if (*session)
        mv_call_use_handler(call, handle, (*session)->errhandler);
    return *session != NULL;
}

bool mv_check_session(mv_call *call, MPI_Session handle) {
    return check_session(call, handle, &(session_object *){NULL});
}

static bool check_thread_level(mv_call *call, MPI_Info info, int *level) {
    const char *wanted = mv_info_get(mv_info_of(call, info), "thread_level");
    *level = MPI_THREAD_MULTIPLE;
    for (int i = 0; wanted && i < (int)MV_COUNT_OF(level_names); i++) {
        if (strcmp(wanted, level_names[i]) == 0) {
            *level = i;
            return true;
        }
    }
    return !wanted ||
           MV_REJECT(call, MPI_ERR_ARG, "thread_level in info is \"%s\", which is no MPI_THREAD_ level", wanted);
}

int mv_api_session_init(mv_call *call, MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session) {
    session_object opened = {0};
    if (!mv_check_errhandler(call, errhandler, MV_KIND_SESSION, &opened.errhandler))
        return call->error;
    mv_call_use_handler(call, MPI_SESSION_NULL, opened.errhandler);
    if (!mv_check_info(call, info) || !check_thread_level(call, info, &opened.thread_level) ||
        !mv_check_pointer(call, "session", session))
        return call->error;
    mv_object_retain(&opened.errhandler->object);
    *session = mv_publish(call, MV_KIND_SESSION, mv_copy(&opened, sizeof opened));
    call->rank->sessions++;
    return MPI_SUCCESS;
}

int mv_api_session_finalize(mv_call *call, MPI_Session *session) {
    session_object *found;
    if (!mv_check_pointer(call, "session", session) || !check_session(call, *session, &found))
        return call->error;
    mv_attached_buffer_drop(call, *session);
    mv_handles_remove(&call->rank->handles, &found->object);
    mv_errhandler_release(found->errhandler);
    mv_free(found);
    *session = MPI_SESSION_NULL;
    call->rank->sessions--;
    if (!mv_rank_is_in_mpi(call->rank))
        MV_NOTIFY(finalizing, call);
    return MPI_SUCCESS;
}

static int give_info(mv_call *call, const char *name, MPI_Info *result, const char *key, const char *value) {
    if (!mv_check_pointer(call, name, result))
        return call->error;
    mv_info *info = mv_info_new(NULL);
    mv_info_set(info, key, value);
    *result = mv_publish_info(call, info);
    return MPI_SUCCESS;
}

int mv_api_session_get_info(mv_call *call, MPI_Session session, MPI_Info *info_used) {
    session_object *found;
    if (!check_session(call, session, &found))
        return call->error;
    return give_info(call, "info_used", info_used, "thread_level", level_names[found->thread_level]);
}

/* Open MPI's own. A session heeds no hints. */
int mv_api_session_set_info(mv_call *call, MPI_Session session, MPI_Info info) {
    session_object *found;
    return check_session(call, session, &found) && mv_check_info(call, info) ? MPI_SUCCESS : call->error;
}

int mv_api_session_get_num_psets(mv_call *call, MPI_Session session, MPI_Info info, int *npset_names) {
    session_object *found;
    if (!check_session(call, session, &found) || !mv_check_info(call, info) ||
        !mv_check_pointer(call, "npset_names", npset_names))
        return call->error;
    *npset_names = SETS;
    return MPI_SUCCESS;
}

int mv_api_session_get_nth_pset(mv_call *call, MPI_Session session, MPI_Info info, int n, int *pset_len,
                                char *pset_name) {
    session_object *found;
    if (!check_session(call, session, &found) || !mv_check_info(call, info) ||
        !mv_check_pointer(call, "pset_len", pset_len) || !mv_check_not_negative(call, "pset_len", *pset_len) ||
        !mv_check_array(call, "pset_name", pset_name, *pset_len))
        return call->error;
    if (n < 0 || n >= SETS)
        return mv_fail(call, MPI_ERR_ARG, "n is %d, and there are %d process sets", n, SETS);
    mv_give_string(set_names[n], pset_len, pset_name);
    return MPI_SUCCESS;
}

/* As in MPICH, case does not count. */
static bool check_set(mv_call *call, MPI_Session session, const char *pset_name, int *set) {
    session_object *found;
    if (!check_session(call, session, &found) || !mv_check_pointer(call, "pset_name", pset_name))
        return false;
    for (*set = 0; *set < SETS; ++*set)
        if (strcasecmp(pset_name, set_names[*set]) == 0)
            return true;
    return MV_REJECT(call, MPI_ERR_ARG, "pset_name is \"%s\", and the process sets are %s and %s", pset_name,
                     set_names[WORLD_SET], set_names[SELF_SET]);
}

int mv_api_session_get_pset_info(mv_call *call, MPI_Session session, const char *pset_name, MPI_Info *info) {
    int set;
    if (!check_set(call, session, pset_name, &set))
        return call->error;
    char *size = mv_format("%d", set == WORLD_SET ? call->rank->cohort->size : 1);
    int error = give_info(call, "info", info, "mpi_size", size);
    mv_free(size);
    return error;
}

int mv_api_group_from_session_pset(mv_call *call, MPI_Session session, const char *pset_name, MPI_Group *newgroup) {
    int set, me = call->rank->id;
    if (!check_set(call, session, pset_name, &set) || !mv_check_pointer(call, "newgroup", newgroup))
        return call->error;
    const mv_cohort *cohort = call->rank->cohort;
    mv_group *group =
        set == WORLD_SET ? mv_group_new_range(cohort->first, 1, cohort->size) : mv_group_new_range(me, 1, 1);
    *newgroup = mv_publish_group(call, group, me);
    return MPI_SUCCESS;
}

int mv_api_session_create_errhandler(mv_call *call, MPI_Session_errhandler_function *session_errhandler_fn,
                                     MPI_Errhandler *errhandler) {
    return mv_create_errhandler(call, MV_KIND_SESSION, session_errhandler_fn, errhandler);
}

int mv_api_session_set_errhandler(mv_call *call, MPI_Session session, MPI_Errhandler errhandler) {
    session_object *found;
    mv_errhandler *handler;
    if (!check_session(call, session, &found) || !mv_check_errhandler(call, errhandler, MV_KIND_SESSION, &handler))
        return call->error;
    mv_object_retain(&handler->object);
    mv_errhandler_release(found->errhandler);
    found->errhandler = handler;
    return MPI_SUCCESS;
}

int mv_api_session_get_errhandler(mv_call *call, MPI_Session session, MPI_Errhandler *errhandler) {
    session_object *found;
    return check_session(call, session, &found) ? mv_get_errhandler(call, found->errhandler, errhandler) : call->error;
}

int mv_api_session_call_errhandler(mv_call *call, MPI_Session session, int errorcode) {
    session_object *found;
    return check_session(call, session, &found) ? mv_call_errhandler(call, errorcode) : call->error;
}
