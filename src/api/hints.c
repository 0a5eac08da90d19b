/* The hints of communicators and windows. */
#include "api/info.h"
#include "mpi_model/annex.h"
#include "mpi_model/driver.h"
#include "rma/window.h"

#include <string.h>

#define NO_ANY_TAG "mpi_assert_no_any_tag"
#define NO_ANY_SOURCE "mpi_assert_no_any_source"

typedef struct hint {
    const char *key, *preset;
} hint;

static const hint comm_hints[] = {
    {NO_ANY_TAG, "false"},
    {NO_ANY_SOURCE, "false"},
    {"mpi_assert_exact_length", "false"},
    {"mpi_assert_allow_overtaking", "false"},
    {0},
};

static const hint window_hints[] = {
    {"no_locks", "false"},
    {"accumulate_ordering", "rar,raw,war,waw"},
    {"accumulate_ops", "same_op_no_op"},
    {"same_size", "false"},
    {"same_disp_unit", "false"},
    {"alloc_shared_noncontig", "false"},
    {0},
};

static const hint *hints_for(int handle) {
    return mv_handle_kind(handle) == MV_KIND_COMM ? comm_hints : window_hints;
}

static bool is_boolean(const char *value) {
    return strcmp(value, "true") == 0 || strcmp(value, "false") == 0;
}

void mv_hints_take(mv_call *call, int handle, MPI_Info info) {
    const mv_info *given = mv_info_of(call, info);
    for (const hint *each = hints_for(handle); given && each->key; each++) {
        const char *value = mv_info_get(given, each->key);
        if (!value || is_boolean(value) != is_boolean(each->preset))
            continue;
        mv_annex *annex = mv_annex_of(call->rank, handle);
        if (!annex->hints)
            annex->hints = mv_info_new(NULL);
        mv_info_set(annex->hints, each->key, value);
    }
}

static bool check_not_asserted(mv_call *call, const mv_info *hints, const char *key, const char *what,
                               int error_class) {
    const char *value = mv_info_get(hints, key);
    return !value || strcmp(value, "true") != 0 ||
           MV_REJECT(call, error_class, "%s, and comm has the hint %s", what, key);
}

bool mv_check_wildcards(mv_call *call, const mv_comm *comm, int source, int tag) {
    bool has_wildcard = source == MPI_ANY_SOURCE || (tag == MPI_ANY_TAG && source != MPI_PROC_NULL);
    const mv_annex *annex = has_wildcard ? mv_annex_find(call->rank, comm->object.handle) : NULL;
    if (!annex || !annex->hints || !mv_the_driver.choose(MV_RELY_ON_ASSERTIONS))
        return true;
    return (source != MPI_ANY_SOURCE ||
            check_not_asserted(call, annex->hints, NO_ANY_SOURCE, "source is MPI_ANY_SOURCE", MPI_ERR_RANK)) &&
           (tag != MPI_ANY_TAG ||
            check_not_asserted(call, annex->hints, NO_ANY_TAG, "the tag is MPI_ANY_TAG", MPI_ERR_TAG));
}

static int set_hints(mv_call *call, int handle, MPI_Info info) {
    if (!mv_check_info(call, info))
        return call->error;
    mv_hints_take(call, handle, info);
    return MPI_SUCCESS;
}

static int get_hints(mv_call *call, int handle, MPI_Info *info_used) {
    if (!mv_check_pointer(call, "info_used", info_used))
        return call->error;
    const mv_annex *annex = mv_annex_find(call->rank, handle);
    mv_info *used = mv_info_new(NULL);
    for (const hint *each = hints_for(handle); each->key; each++) {
        const char *value = mv_info_get(annex ? annex->hints : NULL, each->key);
        mv_info_set(used, each->key, value ? value : each->preset);
    }
    *info_used = mv_publish_info(call, used);
    return MPI_SUCCESS;
}

int mv_api_comm_set_info(mv_call *call, MPI_Comm comm, MPI_Info info) {
    mv_comm *found;
    return mv_check_comm(call, "comm", comm, &found) ? set_hints(call, comm, info) : call->error;
}

int mv_api_comm_get_info(mv_call *call, MPI_Comm comm, MPI_Info *info_used) {
    mv_comm *found;
    return mv_check_comm(call, "comm", comm, &found) ? get_hints(call, comm, info_used) : call->error;
}

int mv_api_win_set_info(mv_call *call, MPI_Win win, MPI_Info info) {
    mv_window *found;
    return mv_check_window(call, win, &found) ? set_hints(call, win, info) : call->error;
}

int mv_api_win_get_info(mv_call *call, MPI_Win win, MPI_Info *info_used) {
    mv_window *found;
    return mv_check_window(call, win, &found) ? get_hints(call, win, info_used) : call->error;
}
