#include "sim/transport.h"

#include "base/alloc.h"
#include "mpi_model/inbox.h"
#include "sim/platform.h"

enum {
    ENVELOPE_BYTES = 16,
    /* Messages beyond this many between two ranks share a flow, as they share a connection. SimGrid's cost for each
     * flow grows with the number under way. */
    MOST_FLOWS = 16,
};

/* All that travels from one rank to another. It exists only while something does. */
typedef struct channel {
    int sender, receiver;
    mv_list announcing; /* parcels whose envelope has not arrived, in the order of sending */
    mv_list waiting;    /* parcels that want a flow */
    int flows;
    bool listed;
} channel;

typedef struct parcel {
    mv_message *message;
    bool eager, landed;
    mv_link in_announcing, in_flow;
} parcel;

typedef struct flow {
    mv_activity activity;
    channel *route;
    mv_list parcels;
} flow;

static struct {
    MPI_Count eager_limit;
    mv_map channels;
    MV_ARRAY(channel *) to_flush; /* those that have changed */
} transport;

void mv_transport_set_eager_limit(MPI_Count bytes) {
    transport.eager_limit = bytes;
}

static void list_for_flush(channel *route) {
    if (!route->listed)
        MV_PUSH(transport.to_flush, route);
    route->listed = true;
}

static channel *open_channel(const mv_message *message) {
    int sender = message->sender->id, receiver = message->inbox->owner->id;
    channel *route = mv_map_get(&transport.channels, mv_pair_key(sender, receiver));
    if (!route) {
        route = MV_NEW(channel);
        *route = (channel){.sender = sender, .receiver = receiver};
        mv_map_put(&transport.channels, mv_pair_key(sender, receiver), route);
    }
    list_for_flush(route);
    return route;
}

static bool is_eager(const mv_message *message) {
    return message->bytes < transport.eager_limit && message->mode != MV_SYNCHRONOUS;
}

static parcel *new_parcel(mv_message *message, bool eager) {
    parcel *made = MV_NEW(parcel);
    *made = (parcel){.message = message, .eager = eager, .landed = !eager};
    return made;
}

static void want_flow(channel *route, parcel *load) {
    mv_list_append(&route->waiting, &load->in_flow);
}

/* No message overtakes an earlier one, whichever flow has ended first. */
static void announce(channel *route) {
    while (route->announcing.first) {
        parcel *first = MV_CONTAINER(route->announcing.first, parcel, in_announcing);
        mv_message *message = first->message;
        if (!first->landed)
            return;
        mv_list_remove(&route->announcing, &first->in_announcing);
        if (first->eager)
            mv_message_deliver(message);
        mv_free(first);
        mv_message_arrive(message);
    }
}

void mv_transport_send(mv_message *message) {
    channel *route = open_channel(message);
    parcel *sent = new_parcel(message, is_eager(message));
    mv_list_append(&route->announcing, &sent->in_announcing);
    if (sent->eager) {
        want_flow(route, sent);
        mv_message_release(message);
    } else {
        announce(route);
    }
}

void mv_transport_matched(mv_message *message) {
    if (!is_eager(message))
        want_flow(open_channel(message), new_parcel(message, false));
}

static void flow_finished(mv_activity *activity) {
    flow *ended = MV_CONTAINER(activity, flow, activity);
    mv_platform_activity_ended();
    ended->route->flows--;
    list_for_flush(ended->route);
    for (mv_link *link = ended->parcels.first, *next; link; link = next) {
        parcel *load = MV_CONTAINER(link, parcel, in_flow);
        next = link->next;
        load->landed = true;
        if (!load->eager) {
            mv_message_deliver(load->message);
            mv_message_release(load->message);
            mv_free(load);
        }
    }
    announce(ended->route);
    mv_free(ended);
}

static void start_flow(channel *route, double now) {
    flow *started = MV_NEW(flow);
    double bytes = 0;
    *started = (flow){.activity.finished = flow_finished, .route = route};
    route->flows++;
    do {
        mv_link *link = route->waiting.first;
        mv_list_remove(&route->waiting, link);
        mv_list_append(&started->parcels, link);
        bytes += (double)MV_CONTAINER(link, parcel, in_flow)->message->bytes + ENVELOPE_BYTES;
    } while (route->flows == MOST_FLOWS && route->waiting.first);
    const int *host_of = mv_world.setup.host_of;
    mv_platform_start_flow(now, host_of[route->sender], host_of[route->receiver], bytes, &started->activity);
}

void mv_transport_flush(double now) {
    for (int i = 0; i < transport.to_flush.count; i++) {
        channel *route = transport.to_flush.items[i];
        route->listed = false;
        while (route->waiting.first && route->flows < MOST_FLOWS)
            start_flow(route, now);
        if (route->flows == 0) {
            mv_map_remove(&transport.channels, mv_pair_key(route->sender, route->receiver));
            mv_free(route);
        }
    }
    transport.to_flush.count = 0;
}
