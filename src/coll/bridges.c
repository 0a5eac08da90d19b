#include "coll/bridges.h"

#include "mpi_model/driver.h"
#include "mpi_model/failure.h"

/* A leader that has come first. It stays even if its call fails, so that the other's fails too. */
typedef struct open_end {
    mv_link link;
    int from, to, tag; /* the first two are members of the leaders' communicator */
    int number;
    mv_context *group;
    mv_reliance *reliance;
} open_end;

static open_end *find(const mv_context *peers, int from, int to, int tag) {
    MV_LIST_EACH (link, &peers->open_bridges) {
        open_end *end = MV_CONTAINER(link, open_end, link);
        if (end->from == from && end->to == to && end->tag == tag)
            return end;
    }
    return NULL;
}

/* The number that the two calls share. It is their tag, since what is left of a failed call must not meet a later one.
 */
static int meet_other_leader(mv_comm *local, const mv_bridge *bridge) {
    enum { NUMBERS = 1 << 30 };
    mv_context *peers = bridge->peer_comm->context;
    int me = mv_comm_member(bridge->peer_comm), other = mv_comm_peer_member(bridge->peer_comm, bridge->remote_leader);
    open_end *first = find(peers, other, me, bridge->tag);
    mv_rely_on_process(local->reliance, mv_context_process(peers, other));
    if (!first) {
        first = MV_NEW(open_end);
        *first = (open_end){
            .from = me, other, bridge->tag, (int)(peers->bridges++ % NUMBERS), local->context, local->reliance};
        first->group->references++;
        first->reliance->references++;
        mv_list_append(&peers->open_bridges, &first->link);
        return first->number;
    }
    int number = first->number;
    mv_rely_on_members(local->reliance, first->group);
    mv_rely_on_members(first->reliance, local->context);
    mv_list_remove(&peers->open_bridges, &first->link);
    mv_reliance_release(first->reliance);
    mv_context_release(first->group);
    mv_free(first);
    return number;
}

mv_comm *mv_bridge_groups(mv_call *call, mv_comm *local, mv_bridge bridge) {
    mv_the_driver.starting(local->context); /* a leader that dies here has not come */
    mv_reliance_begin(local, bridge.peer_comm);
    if (bridge.peer_comm)
        bridge.tag = meet_other_leader(local, &bridge);
    mv_comm *created = mv_construct_intercomm(call, local, &bridge);
    mv_reliance_end(local);
    return created;
}
