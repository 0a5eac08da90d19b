#include "sim/transport.h"

#include "base/alloc.h"
#include "base/prefetch.h"
#include "mpi_model/failure.h"
#include "mpi_model/inbox.h"
#include "sim/activities.h"
#include "sim/agenda.h"
#include "sim/connections.h"
#include "sim/outages.h"
#include "sim/prices.h"
#include "sim/processor.h"
#include "sim/warming.h"

enum {
    /* Messages beyond this many between two ranks share a flow, as they share a connection. SimGrid's cost for each
     * flow grows with the number under way. */
    MOST_FLOWS = 16,
};

typedef struct flow {
    mv_activity activity;
    mv_connection *route;
    mv_list parcels;
    mv_link in_route;
    struct doom *doom; /* NULL if no outage lies ahead of it */
} flow;

typedef struct doom {
    mv_alarm alarm;
    mv_outage outage;
    mv_connection *route;
} doom;

typedef struct parcel {
    union {
        mv_task departure;
        flow flow; /* of which it is the first */
    };
    mv_message *message;
    bool at_once, has_freed_sender, landed;
    mv_link in_announcing, in_flow;
    mv_price price;
} parcel;

static struct {
    MV_ARRAY(mv_connection *) to_flush; /* those that have changed */
    bool has_cut;
    mv_agenda outages;
} transport;

static void list_for_flush(mv_connection *route) {
    if (!route->listed)
        MV_PUSH(transport.to_flush, route);
    route->listed = true;
}

/* It exists only while something travels, or once it is cut. */
static mv_connection *open_connection(int sender, int receiver) {
    mv_connection *route = mv_connection_between(sender, receiver);
    list_for_flush(route);
    return route;
}

/* The first test spares a look at the rank, which is seldom in the cache. */
static bool is_dead(int rank) {
    return mv_world.has_faults && mv_world.ranks[rank].dead;
}

/* NULL if nothing can travel. */
static mv_connection *connection_for(int sender, int receiver) {
    mv_connection *route = is_dead(sender) || is_dead(receiver) ? NULL : open_connection(sender, receiver);
    return route && !route->cut ? route : NULL;
}

/* The price is worked out in its place, since to copy a record that has just been filled in stalls the processor. */
static parcel *new_parcel(mv_message *message, bool is_matched) {
    parcel *made = mv_alloc(sizeof *made);
    mv_shipment shipment;
    mv_describe_shipment(message, &shipment);
    mv_price_shipment(&shipment, &made->price);
    made->message = message;
    made->at_once = made->price.leaves_at_once && !is_matched;
    made->landed = !made->at_once;
    return made;
}

static void want_flow(mv_connection *route, parcel *load) {
    mv_list_append(&route->waiting, &load->in_flow);
}

/* No message overtakes an earlier one, whichever flow has ended first. */
static void announce(mv_connection *route) {
    while (route->announcing.first) {
        parcel *first = MV_CONTAINER(route->announcing.first, parcel, in_announcing);
        mv_message *message = first->message;
        bool frees_sender = first->at_once && first->price.holds_sender;
        if (!first->landed)
            return;
        mv_list_remove(&route->announcing, &first->in_announcing);
        if (first->at_once)
            mv_message_deliver(message);
        mv_free(first);
        mv_message_arrive(message);
        if (frees_sender)
            mv_message_release(message);
    }
}

static void depart(mv_task *departure) {
    parcel *sent = MV_CONTAINER(departure, parcel, departure);
    mv_message *message = sent->message;
    mv_connection *route = connection_for(sent->price.haul.sender, sent->price.haul.receiver);
    bool frees_sender = !sent->price.holds_sender && !sent->has_freed_sender;
    if (!route) {
        mv_free(sent);
        return;
    }
    mv_list_append(&route->announcing, &sent->in_announcing);
    if (sent->at_once)
        want_flow(route, sent);
    else
        announce(route);
    if (frees_sender)
        mv_message_release(message);
}

/* The sender's later work takes its turn behind the message, so it need not wait here; unless the send may yet fail. */
static bool may_go_on_early(const mv_rank *sender, int receiver) {
    return !mv_follows_smpi() && !sender->thread && !is_dead(receiver) && !transport.has_cut;
}

void mv_transport_send(mv_message *message) {
    mv_rank *sender = message->sender;
    parcel *sent = new_parcel(message, false);
    const mv_price *price = &sent->price;
    double after = price->after;
    bool is_free = price->before > 0 && !price->holds_sender && may_go_on_early(sender, price->haul.receiver);
    sent->has_freed_sender = is_free;
    message->paid = price->receiving == 0;
    mv_processor_queue(sender, price->before, &sent->departure, depart);
    mv_processor_occupy(sender, after);
    if (is_free)
        mv_message_release(message);
}

/* The receiver answers once its processor is free. */
static void fetch(mv_connection *route, mv_message *message) {
    parcel *data = new_parcel(message, true);
    data->price.haul.wait = mv_processor_backlog(message->inbox->owner);
    want_flow(route, data);
}

void mv_transport_matched(mv_message *message) {
    mv_connection *route = message->delivered ? NULL : connection_for(message->sender->id, message->inbox->owner->id);
    if (route)
        fetch(route, message);
    else if (message->delivered && mv_messages_have_costs())
        mv_processor_receive(message);
}

/* For a message that has waited for its receive. */
static void hand_over(mv_message *message, bool holds_sender) {
    if (mv_messages_have_costs())
        mv_processor_receive(message);
    mv_message_deliver(message);
    if (holds_sender)
        mv_message_release(message);
}

static void retire(flow *ended) {
    if (ended->doom) {
        mv_agenda_cancel(&transport.outages, &ended->doom->alarm);
        mv_free(ended->doom);
    }
    mv_list_remove(&ended->route->flowing, &ended->in_route);
    ended->route->flows--;
    list_for_flush(ended->route);
}

static void flow_finished(mv_activity *activity) {
    flow *ended = MV_CONTAINER(activity, flow, activity);
    mv_connection *route = ended->route;
    mv_activity_ended();
    retire(ended);
    for (mv_link *link = ended->parcels.first, *next; link; link = next) {
        parcel *load = MV_CONTAINER(link, parcel, in_flow);
        next = link->next;
        load->landed = true;
        if (!load->at_once) {
            hand_over(load->message, load->price.holds_sender);
            mv_free(load);
        }
    }
    announce(route);
}

static void warm_flow(const mv_activity *activity, int stage) {
    const parcel *first = MV_CONTAINER(activity, parcel, flow.activity);
    if (stage == 0)
        mv_prefetch(first->flow.route, sizeof(mv_connection));
    mv_warm_arrival(first->message, stage);
}

/* A parcel that left at once belongs to the list of those that are announcing. */
static void drop_data(mv_list parcels) {
    for (mv_link *link = parcels.first, *next; link; link = next) {
        parcel *load = MV_CONTAINER(link, parcel, in_flow);
        next = link->next;
        if (!load->at_once)
            mv_free(load);
    }
}

static void drop_all(mv_connection *route, double now) {
    for (mv_link *link = route->flowing.first, *next; link; link = next) {
        flow *lost = MV_CONTAINER(link, flow, in_route);
        next = link->next;
        mv_activity_cancel(now, &lost->activity);
        retire(lost);
        drop_data(lost->parcels);
    }
    drop_data(route->waiting);
    for (mv_link *link = route->announcing.first, *next; link; link = next) {
        next = link->next;
        mv_free(MV_CONTAINER(link, parcel, in_announcing));
    }
    route->waiting = route->announcing = (mv_list){0};
}

static void drop_if_dead(mv_connection *route, void *now) {
    if (is_dead(route->sender) || is_dead(route->receiver))
        drop_all(route, *(double *)now);
}

void mv_transport_drop_dead(double now) {
    mv_each_connection(drop_if_dead, &now);
}

static void cut(mv_connection *route, mv_outage outage, double now) {
    mv_connection *back = open_connection(route->receiver, route->sender);
    route->cut = back->cut = transport.has_cut = true;
    drop_all(route, now);
    drop_all(back, now);
    mv_outage_report(outage, route->sender, route->receiver);
    mv_sever(route->sender, route->receiver);
}

/* The next parcel that waits. */
static const mv_haul *take_on(flow *carrier) {
    mv_link *link = carrier->route->waiting.first;
    mv_list_remove(&carrier->route->waiting, link);
    mv_list_append(&carrier->parcels, link);
    return &MV_CONTAINER(link, parcel, in_flow)->price.haul;
}

static void start_flow(mv_connection *route, double now) {
    int source = mv_world.setup.host_of[route->sender], destination = mv_world.setup.host_of[route->receiver];
    mv_outage outage = mv_outage_of_route(now, source, destination);
    if (outage.time <= now) {
        cut(route, outage, now);
        return;
    }
    parcel *first = MV_CONTAINER(route->waiting.first, parcel, in_flow);
    flow *started = &first->flow;
    *started = (flow){.activity = {flow_finished, .warm = warm_flow}, .route = route};
    if (outage.link) {
        started->doom = mv_copy(&(doom){.outage = outage, .route = route}, sizeof(doom));
        mv_agenda_set(&transport.outages, &started->doom->alarm, outage.time);
    }
    mv_list_append(&route->flowing, &started->in_route);
    route->flows++;
    take_on(started);
    while (route->flows == MOST_FLOWS && route->waiting.first)
        mv_haul_add(&first->price.haul, take_on(started));
    mv_activity_start_flow(now, &first->price.haul, &started->activity);
}

double mv_transport_next_outage(void) {
    return mv_agenda_next_time(&transport.outages);
}

static void warm_for_flush(int at) {
    enum { AHEAD = 4 };
    if (at + 2 * AHEAD >= transport.to_flush.count)
        return;
    const mv_link *waiting = transport.to_flush.items[at + AHEAD]->waiting.first;
    mv_prefetch(transport.to_flush.items[at + 2 * AHEAD], sizeof(mv_connection));
    if (waiting)
        mv_prefetch(MV_CONTAINER(waiting, parcel, in_flow), sizeof(parcel));
}

void mv_transport_flush(double now) {
    for (mv_alarm *first; (first = mv_agenda_first(&transport.outages)) && first->time <= now;) {
        const doom *caught = MV_CONTAINER(first, doom, alarm);
        cut(caught->route, caught->outage, now);
    }
    for (int i = 0; i < transport.to_flush.count; i++) {
        mv_connection *route = transport.to_flush.items[i];
        warm_for_flush(i);
        while (route->waiting.first && route->flows < MOST_FLOWS)
            start_flow(route, now);
        route->listed = false;
        if (route->flows == 0 && !route->cut)
            mv_connection_close(route);
    }
    transport.to_flush.count = 0;
}
