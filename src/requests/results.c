#include "requests/results.h"

#include "mpi_model/finding.h"
#include "mpi_model/observer.h"
#include "mpi_model/profile.h"

static void keep_statuses(mv_call *call, const mv_completion *asked, const mv_result *results) {
    mv_free(call->rank->statuses);
    mv_statuses *kept = call->rank->statuses = mv_alloc(offsetof(mv_statuses, entries[asked->count]));
    kept->origin = call->origin;
    kept->ignored = asked->statuses == MPI_STATUSES_IGNORE;
    kept->count = asked->count;
    for (int i = 0; i < asked->count; i++) {
        kept->entries[i].started_by = results[i].started_by;
        kept->entries[i].status =
            results[i].has_status ? mv_error_class_name(mv_error_class_of(results[i].code)) : NULL;
        kept->entries[i].handle = results[i].request                      ? "live"
                                  : asked->handles[i] == MPI_REQUEST_NULL ? "null"
                                                                          : "inactive";
        if (results[i].has_status && results[i].started_by != MV_FN_NONE)
            MV_NOTIFY(gave_result, &call->origin, true, kept->entries[i].status);
        if (results[i].has_status && results[i].request)
            mv_request_left_pending(results[i].request, call);
    }
}

/* NULL if this place has had its warning. */
static mv_finding *new_warning(const mv_call *call, const char *what) {
    if (mv_map_get(&mv_world.warned, mv_origin_place(&call->origin)))
        return NULL;
    mv_map_put(&mv_world.warned, mv_origin_place(&call->origin), &mv_world);
    mv_finding *finding = mv_finding_new(MV_MPI_ERROR, "%s returns MPI_ERR_IN_STATUS on rank %d %s",
                                         mv_origin_name(&call->origin), call->rank->id, what);
    finding->warning = true;
    mv_finding_at(finding, call->rank->id, "gets it from", &call->origin);
    return finding;
}

static void warn_of_ignored_statuses(const mv_call *call) {
    mv_finding *finding = new_warning(call, "and its statuses are ignored");
    if (!finding)
        return;
    mv_finding_note(finding, "with MPI_STATUSES_IGNORE the program cannot tell which request has failed, or why");
    mv_finding_help(finding, "pass an array of statuses");
    mv_finding_report(finding);
}

static void warn_of_mislabelling(const mv_call *call, const mv_completion *asked, const mv_result *results) {
    int batch = mv_world.setup.profile->mislabels_past, failure = 0, last = asked->count - 1;
    if (!batch || asked->polls || asked->rule != MV_ALL)
        return;
    while (results[failure].code != call->cause)
        failure++;
    while (results[last].started_by == MV_FN_NONE)
        last--;
    mv_finding *finding = last / batch > failure / batch ? new_warning(call, "where MPICH 4.0.2 gets it wrong") : NULL;
    if (!finding)
        return;
    mv_finding_note(finding,
                    "entry %d has failed; that library may then label entries from %d on MPI_SUCCESS although they are "
                    "still live",
                    failure, (failure / batch + 1) * batch);
    mv_finding_help(finding, "go by which handles are not MPI_REQUEST_NULL, or wait for at most %d requests at a time",
                    batch);
    mv_finding_report(finding);
}

void mv_note_results(mv_call *call, const mv_completion *asked, const mv_result *results, bool missed) {
    MV_NOTIFY(gave_result, &call->origin, false,
              call->cause ? "MPI_ERR_IN_STATUS"
              : missed    ? "incomplete"
                          : "MPI_SUCCESS");
    if (!call->cause)
        return;
    keep_statuses(call, asked, results);
    if (mv_call_error_is_fatal(call))
        return;
    if (asked->statuses == MPI_STATUSES_IGNORE)
        warn_of_ignored_statuses(call);
    else
        warn_of_mislabelling(call, asked, results);
}
