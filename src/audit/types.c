/* Both ends of a transfer name the same sequence of basic types. */
#include "mpi_model/call.h"
#include "mpi_model/elements.h"
#include "mpi_model/finding.h"
#include "mpi_model/message.h"
#include "mpi_model/observer.h"

static void check_message(const mv_message *message) {
    const mv_receive *receive = message->receive;
    if (!message->type || receive->operation.abandoned)
        return;
    MPI_Count at = mv_first_mismatch(message->type, receive->type, MV_MIN(message->bytes, receive->capacity));
    if (at < 0)
        return;
    int sender = message->sender->id, receiver = receive->operation.rank->id;
    mv_finding *finding =
        mv_finding_new(MV_TYPE_MISMATCH, "rank %d sends %s where rank %d receives %s", sender,
                       mv_element_at(message->type, at)->name, receiver, mv_element_at(receive->type, at)->name);
    mv_finding_at(finding, receiver, "receives with", receive->operation.origin);
    mv_finding_at(finding, sender, "sent with", &message->origin);
    if (at > 0)
        mv_finding_note(finding, "the first %ld basic elements of the message agree", at);
    mv_finding_note(finding, "MPI requires the same basic types on both sides, even where the sizes are equal");
    mv_finding_report(finding);
}

static void check_move(const mv_call *call, const mv_data *from, const mv_data *to) {
    MPI_Count at = mv_first_mismatch(from->type, to->type, mv_data_bytes(from));
    if (at < 0)
        return;
    mv_finding *finding = mv_finding_new(MV_TYPE_MISMATCH, "rank %d moves %s into %s", call->rank->id,
                                         mv_element_at(from->type, at)->name, mv_element_at(to->type, at)->name);
    mv_finding_at(finding, call->rank->id, "calls", &call->origin);
    mv_finding_note(
        finding, "MPI requires the same basic types at the origin and at the target, even where the sizes are equal");
    mv_finding_report(finding);
}

const mv_observer mv_type_rule = {.matched = check_message, .moving = check_move};
