/* The hints of communicators and windows. */
#include "api/info.h"
#include "coll/loose_calls.h"
#include "mpi_model/annex.h"
#include "rma/lifetime.h"

#include <string.h>

typedef struct hint {
    const char *key, *preset;
} hint;

static const hint window_hints[] = {
    {"no_locks", "false"},
    {"accumulate_ordering", "rar,raw,war,waw"},
    {"accumulate_ops", "same_op_no_op"},
    {"same_size", "false"},
    {"same_disp_unit", "false"},
    {"alloc_shared_noncontig", "false"},
    {0},
};

static bool is_boolean(const char *value) {
    return strcmp(value, "true") == 0 || strcmp(value, "false") == 0;
}

void mv_hints_take(mv_call *call, int handle, MPI_Info info) {
    const mv_info *given = mv_info_of(call, info);
    for (const hint *each = window_hints; given && each->key; each++) {
        const char *value = mv_info_get(given, each->key);
        if (!value || is_boolean(value) != is_boolean(each->preset))
            continue;
        mv_annex *annex = mv_annex_of(call->rank, handle);
        if (!annex->hints)
            annex->hints = mv_info_new(NULL);
        mv_info_set(annex->hints, each->key, value);
    }
}

static mv_assertions *assertions_of(mv_comm *comm) {
    if (!comm->assertions)
        comm->assertions = mv_context_inbox(comm->context, mv_comm_member(comm), MV_LANE_USER)->assertions =
            MV_NEW(mv_assertions);
    return comm->assertions;
}

static void take_assertions(mv_call *call, mv_comm *comm, MPI_Info info) {
    for (mv_assertion each = 0; each < MV_ASSERTION_COUNT; each++) {
        const char *value = mv_info_get(mv_info_of(call, info), mv_assertion_key(each));
        if (!value || !is_boolean(value))
            continue;
        mv_assertions *made = assertions_of(comm);
        made->now.bits = (made->now.bits & ~(1U << each)) | (unsigned)(strcmp(value, "true") == 0) << each;
        made->made_by[each] = call->origin;
    }
}

int mv_publish_hinted_comm(mv_call *call, mv_comm *created, MPI_Info info, MPI_Comm *newcomm) {
    if (created)
        take_assertions(call, created, info);
    return mv_publish_comm(call, created, newcomm);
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
    for (const hint *each = window_hints; each->key; each++) {
        const char *value = mv_info_get(annex ? annex->hints : NULL, each->key);
        mv_info_set(used, each->key, value ? value : each->preset);
    }
    *info_used = mv_publish_info(call, used);
    return MPI_SUCCESS;
}

int mv_api_comm_set_info(mv_call *call, MPI_Comm comm, MPI_Info info) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_info(call, info))
        return call->error;
    assertions_of(found)->now.updates++;
    take_assertions(call, found, info);
    mv_may_wait_for_members(call, found);
    return call->error;
}

int mv_api_comm_get_info(mv_call *call, MPI_Comm comm, MPI_Info *info_used) {
    mv_comm *found;
    if (!mv_check_comm(call, "comm", comm, &found) || !mv_check_pointer(call, "info_used", info_used))
        return call->error;
    mv_info *used = mv_info_new(NULL);
    for (mv_assertion each = 0; each < MV_ASSERTION_COUNT; each++)
        mv_info_set(used, mv_assertion_key(each),
                    mv_asserts(mv_asserted_now(found->assertions), each) ? "true" : "false");
    *info_used = mv_publish_info(call, used);
    return MPI_SUCCESS;
}

int mv_api_win_set_info(mv_call *call, MPI_Win win, MPI_Info info) {
    mv_window *found;
    if (!mv_check_window(call, win, &found) || set_hints(call, win, info) != MPI_SUCCESS)
        return call->error;
    mv_window_take_hints(found, mv_info_of(call, info));
    mv_may_wait_for_members(call, found->comm);
    return call->error;
}

int mv_api_win_get_info(mv_call *call, MPI_Win win, MPI_Info *info_used) {
    mv_window *found;
    return mv_check_window(call, win, &found) ? get_hints(call, win, info_used) : call->error;
}
