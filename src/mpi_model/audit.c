#include "mpi_model/audit.h"

#include "mpi_model/finding.h"
#include "mpi_model/signature.h"

void mv_audit_match(const mv_message *message, const mv_receive *receive) {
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
