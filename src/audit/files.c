/* A program keeps the rules of MPI-IO that real libraries do not check, and does not miss the errors that they return.
 */
#include "base/hash.h"
#include "base/text.h"
#include "io/file.h"
#include "mpi_model/elements.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"

#include <string.h>

static struct {
    mv_map reported;                /* a set of places */
    MV_ARRAY(const mv_file *) open; /* one member's of each opening, until that closes it */
} audit;

static void begin(void) {
    audit = (__typeof__(audit)){0};
}

/* With the call as its first place; NULL if that has had a finding. */
static mv_finding *finding_at(const mv_origin *call, mv_finding_kind kind, const char *message) {
    if (mv_map_get(&audit.reported, mv_origin_place(call)))
        return NULL;
    mv_map_put(&audit.reported, mv_origin_place(call), &audit);
    mv_finding *finding = mv_finding_new(kind, "%s", message);
    mv_finding_at(finding, mv_self->id, "calls", call);
    return finding;
}

static void report_with(mv_finding *finding, int rank, const char *state, const mv_origin *other, const char *note) {
    if (!finding)
        return;
    mv_finding_at(finding, rank, state, other);
    mv_finding_note(finding, "%s", note);
    mv_finding_report(finding);
}

static void report_outstanding(const mv_origin *access, const char *note) {
    const mv_origin *call = &mv_self->call->origin;
    const char *message = mv_format("rank %d calls %s while its %s on that file is not complete", mv_self->id,
                                    mv_origin_name(call), mv_origin_name(access));
    report_with(finding_at(call, MV_MPI_ERROR, message), mv_self->id, "has not completed its", access, note);
}

static void forget_opening(const mv_file *file) {
    for (int i = audit.open.count - 1; i >= 0; i--)
        if (audit.open.items[i]->common == file->common)
            audit.open.items[i] = audit.open.items[--audit.open.count];
}

static void check_meeting(mv_file *file, mv_function family) {
    bool needs_rest = family == MV_FN_FILE_CLOSE || family == MV_FN_FILE_SYNC || family == MV_FN_FILE_SET_VIEW ||
                      family == MV_FN_FILE_SET_SIZE || family == MV_FN_FILE_PREALLOCATE;
    if (needs_rest && file->outstanding.first)
        report_outstanding(MV_CONTAINER(file->outstanding.first, mv_file_access, in_file)->origin,
                           "all nonblocking and split accesses through a handle must be complete before this call");
    else if (file->split.request)
        report_outstanding(&file->split.request->object.origin,
                           "no other collective may use a file between the two halves of a split one");
    if (family == MV_FN_FILE_CLOSE)
        forget_opening(file);
}

static void check_name(const mv_file *file) {
    const mv_common_file *common = file->common;
    int first = mv_context_process(file->comm->context, 0);
    if (file->stored == common->stored)
        return;
    mv_finding *finding = mv_finding_new(MV_COLLECTIVE_MISMATCH, "in MPI_File_open rank %d names %s, and rank %d %s",
                                         mv_self->id, file->path, first, common->path);
    mv_finding_at(finding, mv_self->id, "calls", &file->object.origin);
    mv_finding_at(finding, first, "has called", &common->origin);
    mv_finding_note(finding, "all members of the communicator must name the same file");
    mv_finding_help(finding, "open a file that is one rank's own on MPI_COMM_SELF");
    mv_finding_halt(finding);
}

static void check_uniqueness(const mv_file *file) {
    for (int i = 0; i < audit.open.count; i++) {
        const mv_file *other = audit.open.items[i];
        if (!((file->amode | other->amode) & MPI_MODE_UNIQUE_OPEN) ||
            !mv_common_files_are_one(file->stored, other->stored))
            continue;
        const char *message = mv_format("%s is open twice at once, despite MPI_MODE_UNIQUE_OPEN", file->path);
        report_with(finding_at(&file->object.origin, MV_MPI_ERROR, message),
                    mv_context_process(other->comm->context, 0), "still has it open from", &other->object.origin,
                    "that mode promises that the file is not opened elsewhere meanwhile");
    }
}

static bool is_raw(const mv_datatype *type) {
    return type->basic && type->basic->object.handle == MPI_BYTE;
}

static void check_etypes(const mv_file *file, const mv_origin *call, const char *name, const mv_datatype *type,
                         MPI_Count bytes) {
    const mv_datatype *etype = file->view.etype;
    MPI_Count index = is_raw(etype) || is_raw(type) || etype->size == 0 ? -1 : mv_first_mismatch(type, etype, bytes);
    if (index < 0)
        return;
    mv_finding *finding = finding_at(
        call, MV_TYPE_MISMATCH,
        mv_format("on rank %d the %s of %s has %s as element %ld, where the view's etypes have %s", mv_self->id, name,
                  mv_origin_name(call), mv_element_at(type, index)->name, index, mv_element_at(etype, index)->name));
    if (!finding)
        return;
    mv_finding_note(finding, "the %s must consist of whole etypes, unless the etype is MPI_BYTE", name);
    mv_finding_report(finding);
}

static void check_outcome(mv_file *file, mv_function family) {
    if (family == MV_FN_FILE_OPEN)
        check_name(file);
    if (family == MV_FN_FILE_OPEN && file->comm->rank == 0 && !mv_world.has_faults) {
        check_uniqueness(file);
        MV_PUSH(audit.open, file);
    }
    if (family == MV_FN_FILE_SET_VIEW)
        check_etypes(file, &mv_self->call->origin, "filetype", file->view.filetype, file->view.filetype->size);
}

static uint64_t hash_of(const mv_view *view) {
    const mv_datatype *tile = view->tile;
    bool is_whole = tile->dense && mv_extent(tile) == tile->size;
    MPI_Count facts[] = {view->displacement + tile->true_lb, view->unit, is_whole ? 0 : tile->size,
                         is_whole ? 0 : mv_extent(tile), is_whole ? 0 : tile->true_ub - tile->true_lb};
    return mv_hash_bytes(0, facts, sizeof facts) | 1;
}

static void check_shared_view(const mv_file_access *access) {
    __typeof__(access->pointer->user) *first = &access->pointer->user;
    uint64_t view = hash_of(&access->file->view);
    if (!first->view)
        *first = (__typeof__(*first)){view, mv_self->id, *access->origin};
    if (first->view == view)
        return;
    const char *message =
        mv_format("ranks %d and %d use a file's shared pointer with different views", mv_self->id, first->rank);
    report_with(finding_at(access->origin, MV_COLLECTIVE_MISMATCH, message), first->rank, "has called", &first->origin,
                "the shared pointer is only for members that all have the same view");
}

static void check_access(mv_file_access *access) {
    if (!access->data || access->runs.combs.count == 0)
        return;
    check_etypes(access->file, access->origin, "datatype", access->data->type, mv_data_bytes(access->data));
    if (access->pointer)
        check_shared_view(access);
}

static bool has_unset_handler(const mv_call *call) {
    const mv_file *file = mv_handles_find(&call->rank->handles, MV_KIND_FILE, call->handler.comm);
    return (file ? file->errhandler : mv_default_file_errhandler(call->rank)) == &mv_unset_file_errhandler;
}

/* To open or delete a file that may not be there is a way of asking. */
static void check_error(const mv_call *call) {
    if (!call->error || mv_handle_kind(call->handler.comm) != MV_KIND_FILE || mv_world.has_faults)
        return;
    int error_class = mv_error_class_of(call->error);
    bool only_asks = (call->origin.function == MV_FN_FILE_OPEN || call->origin.function == MV_FN_FILE_DELETE) &&
                     error_class != MPI_ERR_AMODE;
    if (only_asks || !has_unset_handler(call))
        return;
    mv_finding *finding =
        finding_at(&call->origin, MV_MPI_ERROR,
                   mv_format("%s fails on rank %d with %s: %s", mv_origin_name(&call->origin), mv_self->id,
                             mv_error_class_name(error_class), mv_error_reason(call->rank, call->error)));
    if (!finding)
        return;
    finding->warning = true;
    mv_finding_note(finding, "by default a call on a file only returns its error, and the program goes on");
    mv_finding_help(finding, "choose a handler, as with MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL)");
    mv_finding_report(finding);
}

const mv_observer mv_file_rule = {.attached = begin,
                                  .call_ended = check_error,
                                  .file_meeting = check_meeting,
                                  .file_met = check_outcome,
                                  .file_accessing = check_access};
