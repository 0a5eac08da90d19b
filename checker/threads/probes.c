#include "checker/threads/probes.h"

#include "checker/report/verdict.h"

void mv_probes_note_sighting(const mv_wait_record *probe) {
    mv_probed *probed = &mv_own_thread()->interleaver->probed;
    *probed = (mv_probed){0};
    if (probe->claims || !probe->found->message)
        return;
    probe->found->mentions++;
    *probed = (mv_probed){probe->found, NULL, probe->found->message->bytes, probe->origin};
}

void mv_probes_note_receive(const mv_op_record *receive) {
    mv_interleaver *self = mv_self && mv_self->id == receive->rank ? mv_own_thread()->interleaver : NULL;
    const mv_op_record *send = self ? self->probed.send : NULL;
    if (send && !self->probed.receive && receive->mailbox == send->mailbox &&
        mv_pattern_fits(receive->envelope, send->envelope))
        self->probed.receive = receive;
}

static bool is_stolen(const mv_probed *probed) {
    return probed->receive && probed->send->partner && probed->send->partner->further != probed->receive->further;
}

static void add_theft(mv_finding *finding, const mv_probed *probed, bool aside) {
    int rank = probed->receive->rank;
    mv_finding_at(finding, rank, "has seen a message in", &probed->probe)->aside = aside;
    mv_finding_at(finding, rank, "has taken that message with", &probed->send->partner->origin)->aside = aside;
    mv_finding_note(finding, "a probe does not keep its message from other threads");
    mv_finding_help(finding, "use MPI_Mprobe and MPI_Mrecv, or probe and receive under one lock");
}

void mv_probes_note_match(const mv_message *message) {
    const mv_op_record *receive = message->receive->operation.note;
    const mv_interleaver *owner = (receive->further ? receive->further : &mv_run.threads[receive->rank])->interleaver;
    const mv_probed *probed = owner ? &owner->probed : NULL;
    if (!probed || probed->receive != receive || !is_stolen(probed) || message->receive->capacity != probed->bytes ||
        message->bytes == probed->bytes)
        return;
    mv_finding *finding = mv_finding_new(
        MV_MPI_ERROR, "thread %d of rank %d receives %ld bytes where it has probed %ld, which thread %d has taken",
        owner->thread->host->number, receive->rank, message->bytes, probed->bytes,
        MV_MAX(probed->send->partner->origin.thread - 1, 0));
    mv_finding_at(finding, receive->rank, "gets another message in", &receive->origin);
    add_theft(finding, probed, false);
    mv_verdict_report(finding);
}

void mv_probes_explain(mv_finding *finding, const mv_thread *thread) {
    const mv_probed *probed = &thread->interleaver->probed;
    if (is_stolen(probed) && !probed->receive->partner)
        add_theft(finding, probed, true);
}
