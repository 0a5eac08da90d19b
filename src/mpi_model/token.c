#include "mpi_model/token.h"

static void forget(mv_operation *operation) {
    mv_message_unref(operation->receive->message);
    mv_free(operation->receive);
}

static void offer(mv_inbox *token, int member, bool is_first) {
    static const mv_origin nowhere;
    mv_receive *receive = MV_NEW(mv_receive);
    *receive = (mv_receive){.operation = {.rank = token->owner, .origin = &nowhere, .when_done = forget},
                            .inbox = token,
                            .pattern = {member, 0},
                            .is_unprompted = is_first};
    mv_receive_post(receive);
}

mv_inbox *mv_token_new(const mv_comm *comm, bool is_free) {
    mv_inbox *token = MV_NEW(mv_inbox);
    *token = (mv_inbox){comm->context, MV_LANE_TOKEN, &mv_world.ranks[mv_context_process(comm->context, 0)],
                        .senders = mv_comm_group(comm)};
    comm->context->references++;
    if (is_free)
        offer(token, MPI_ANY_SOURCE, true);
    return token;
}

void mv_token_ask(mv_inbox *token, const mv_comm *comm, mv_operation *asking) {
    mv_message *message = mv_message_new(token, (mv_envelope){comm->rank, 0}, 0, true);
    message->mode = MV_SYNCHRONOUS;
    mv_message_send(message, asking);
    mv_message_unref(message);
}

void mv_token_give(mv_inbox *token) {
    offer(token, MPI_ANY_SOURCE, false);
}

void mv_token_turn_away(mv_inbox *token, int member) {
    offer(token, member, false);
}
