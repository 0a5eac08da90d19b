#include "mpi_model/channel.h"

static mv_inbox *new_inbox(const mv_inbox *ordinary, mv_lane lane) {
    mv_inbox inbox = {
        .context = ordinary->context, .lane = lane, .owner = ordinary->owner, .senders = ordinary->senders};
    return mv_copy(&inbox, sizeof inbox);
}

mv_channel *mv_channel_open(const mv_comm *comm, int peer, int tag, bool sends) {
    mv_inbox *ordinary =
        mv_context_inbox(comm->context, sends ? mv_comm_peer_member(comm, peer) : mv_comm_member(comm), MV_LANE_USER);
    uint64_t key = mv_pair_key(sends ? comm->rank : peer, tag);
    mv_channel *first = mv_map_get(&ordinary->channels, key);
    if (first && first->from_sender != sends) {
        mv_map_remove(&ordinary->channels, key);
        if (first->next) {
            first->next->last = first->last;
            mv_map_put(&ordinary->channels, key, first->next);
        }
        return first;
    }
    mv_channel *channel = MV_NEW(mv_channel);
    *channel = (mv_channel){new_inbox(ordinary, MV_LANE_USER), new_inbox(ordinary, MV_LANE_INNER), .ends = 2,
                            .from_sender = sends, .last = channel};
    if (first) {
        first->last->next = channel;
        first->last = channel;
    } else {
        mv_map_put(&ordinary->channels, key, channel);
    }
    return channel;
}

/* An inbox stays while a message is on its way to it or lies in it, or a driver has a record of it. */
void mv_channel_close(mv_channel *channel) {
    if (--channel->ends > 0)
        return;
    if (channel->unreceived == 0 && !channel->wholes->note && !channel->notices->note) {
        mv_inbox_free(channel->wholes);
        mv_inbox_free(channel->notices);
    }
    mv_free(channel);
}
