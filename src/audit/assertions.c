/* A rank keeps what the hints of its communicators assert. */
#include "mpi_model/finding.h"
#include "mpi_model/message.h"
#include "mpi_model/observer.h"

static void report(mv_finding *finding, const mv_inbox *inbox, mv_assertion broken) {
    mv_finding_at(finding, inbox->owner->id, "gave the hint in", &inbox->assertions->made_by[broken])->aside = true;
    mv_finding_note(finding, "a library may rely on %s, and then do anything if it is not true",
                    mv_assertion_key(broken));
    mv_finding_report(finding);
}

static void check_wildcard(const mv_inbox *inbox, mv_assertion assertion, const char *wildcard,
                           const mv_origin *origin) {
    if (!mv_asserts(inbox->assertions->now, assertion))
        return;
    mv_finding *finding = mv_finding_new(MV_MPI_ERROR, "rank %d uses %s on a communicator with the hint %s",
                                         inbox->owner->id, wildcard, mv_assertion_key(assertion));
    mv_finding_at(finding, inbox->owner->id, "uses it in", origin);
    report(finding, inbox, assertion);
}

static void check_pattern(const mv_inbox *inbox, int source, int tag, const mv_origin *origin) {
    if (source == MPI_ANY_SOURCE)
        check_wildcard(inbox, MV_NO_ANY_SOURCE, "MPI_ANY_SOURCE", origin);
    if (tag == MPI_ANY_TAG)
        check_wildcard(inbox, MV_NO_ANY_TAG, "MPI_ANY_TAG", origin);
}

static void check_length(const mv_message *message) {
    const mv_receive *receive = message->receive;
    if (!mv_asserts(receive->asserted, MV_EXACT_LENGTH) || message->bytes == receive->capacity ||
        receive->operation.abandoned)
        return;
    int receiver = receive->operation.rank->id;
    mv_finding *finding = mv_finding_new(
        MV_MPI_ERROR, "rank %d receives %ld bytes into a buffer of %ld, on a communicator with the hint %s", receiver,
        message->bytes, receive->capacity, mv_assertion_key(MV_EXACT_LENGTH));
    mv_finding_at(finding, receiver, "receives with", receive->operation.origin);
    mv_finding_at(finding, message->sender->id, "sent with", &message->origin);
    report(finding, receive->inbox, MV_EXACT_LENGTH);
}

const mv_observer mv_assertion_rule = {.asking = check_pattern, .matched = check_length};
