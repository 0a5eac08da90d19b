/* A rank completes its requests and frees its objects before it is done with MPI. */
#include "base/map.h"
#include "io/file.h"
#include "mpi_model/attributes.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"
#include "requests/probe.h"
#include "requests/request.h"

#include <string.h>

static mv_finding *finding_for_pending(const mv_request *request) {
    mv_finding *finding = mv_finding_new(MV_LEAK, "rank %d never completes a request that %s has left pending",
                                         request->rank->id, mv_origin_name(request->left_pending_by));
    mv_finding_at(finding, request->rank->id, "was told that it is pending by", request->left_pending_by);
    mv_finding_help(finding, "a pending request is still live: wait for it again, or cancel it and then wait");
    return finding;
}

static mv_finding *finding_for_file(const mv_file *file, int rank) {
    mv_finding *finding = mv_finding_new(MV_LEAK, "rank %d never closes a file", rank);
    finding->warning = !file->has_written;
    if (file->has_written)
        mv_finding_note(finding, "what it has written since it last synced the file may be lost");
    return finding;
}

static mv_finding *finding_for(const mv_object *object, int rank) {
    mv_kind kind = mv_handle_kind(object->handle);
    const mv_request *request = kind == MV_KIND_REQUEST ? (const mv_request *)object : NULL;
    if (request && request->active && !request->reported && !request->freed)
        return request->left_pending_by ? finding_for_pending(request)
                                        : mv_finding_new(MV_LEAK, "rank %d never completes a request", rank);
    if (kind == MV_KIND_FILE)
        return finding_for_file((const mv_file *)object, rank);
    if (kind == MV_KIND_MESSAGE)
        return mv_finding_new(MV_LEAK, "rank %d never receives a message that its matched probe has taken", rank);
    mv_finding *finding =
        mv_finding_new(MV_LEAK, "rank %d never %s %s %s", rank, kind == MV_KIND_PORT ? "closes" : "frees",
                       strchr("aeiou", *mv_kind_name(kind)) ? "an" : "a", mv_kind_name(kind));
    finding->warning = true;
    return finding;
}

static bool is_excused(const mv_rank *rank, const mv_object *object) {
    if (object->handle == rank->parent)
        return true;
    if (mv_handle_kind(object->handle) == MV_KIND_KEYVAL)
        return ((const mv_keyval *)object)->freed;
    if (mv_handle_kind(object->handle) == MV_KIND_DATATYPE) /* a Fortran kind has a handle as derived types do */
        return object->references == 0;
    const mv_claim *claim = mv_handle_kind(object->handle) == MV_KIND_MESSAGE ? (const mv_claim *)object : NULL;
    return claim && (claim->message->sender->dead || claim->comm->context->revoked);
}

/* These may still be freed after MPI_Finalize. */
static bool outlasts_mpi(const mv_object *object) {
    return mv_handle_kind(object->handle) == MV_KIND_INFO || mv_handle_kind(object->handle) == MV_KIND_ERRHANDLER;
}

/* `finalize` is NULL at the rank's exit. */
static void report_held(const mv_rank *rank, const mv_origin *finalize) {
    mv_map sites = {0};
    for (uint32_t i = 0; rank->handles.count > 0 && i < rank->handles.capacity; i++) {
        mv_object *object = rank->handles.slots[i];
        bool is_active = object && mv_handle_kind(object->handle) == MV_KIND_REQUEST && ((mv_request *)object)->active;
        uint64_t site = object ? 2 * mv_origin_place(&object->origin) + is_active : 0;
        if (!object || outlasts_mpi(object) != !finalize || is_excused(rank, object) || mv_map_get(&sites, site))
            continue;
        mv_map_put(&sites, site, object);
        mv_finding *finding = finding_for(object, rank->id);
        mv_finding_at(finding, rank->id, "got it from", &object->origin);
        if (finalize)
            mv_finding_at(finding, rank->id, "still holds it in", finalize)->aside = true;
        mv_finding_report(finding);
    }
    mv_map_clear(&sites);
}

static void report_at_finalize(const mv_call *finalize) {
    report_held(finalize->rank, &finalize->origin);
}

static void report_at_exit(const mv_rank *rank) {
    report_held(rank, NULL);
}

const mv_observer mv_leak_rule = {.finalizing = report_at_finalize, .exited = report_at_exit};
